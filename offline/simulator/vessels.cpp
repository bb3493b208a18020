#include "offline/simulator/vessels.hpp"

#include <cmath>

namespace spectrad {
namespace {

constexpr double kWidestRadius = 0.024;
constexpr double kNarrowestRadius = 0.004;

}  // namespace

Vessels::Vessels() {
  grow({-0.02, 0.46, kWidestRadius, 0.25}, -0.95, 1.3, 1.25);
  grow({-0.02, 0.56, kWidestRadius, -0.25}, 0.85, -1.15, 1.2);
}

/// Lays a vessel that turns by `bend` radians in a unit of length, meanders, narrows, and sends
/// branches to either side in turn.
void Vessels::grow(Ball ball, double heading, double bend, double length) {
  const double first_radius = ball.radius;
  const double meander_phase = 40 * ball.across + 17 * ball.along;
  const double branch_spacing = 0.05 + 0.085 * length;
  double side = bend > 0 ? -1 : 1;
  double next_branch = 1.1 * branch_spacing;
  for (double done = 0; done < length; done += ball.radius / 2) {
    balls_.push_back(ball);
    const double course = heading + bend * done + 0.35 * std::sin(22 * done + meander_phase);
    ball.across += ball.radius / 2 * std::cos(course);
    ball.along += ball.radius / 2 * std::sin(course);
    ball.radius = first_radius * (1 - 0.55 * done / length);
    const Ball branch{ball.across, ball.along, 0.55 * ball.radius, 0.8 * ball.flow};
    if (done < next_branch || branch.radius < kNarrowestRadius) continue;
    grow(branch, course + 0.9 * side, 0.8 * side, 24 * branch.radius);
    side = -side;
    next_branch += branch_spacing;
  }
}

void Vessels::cut(double along) {
  discs_.clear();
  for (const Ball& ball : balls_) {
    const double square = ball.radius * ball.radius - (ball.along - along) * (ball.along - along);
    if (square > 0) discs_.push_back({ball.across, along, std::sqrt(square), ball.flow});
  }
}

Lumen Vessels::at(double across) const {
  double highest = 0;
  double flow = 0;
  for (const Ball& disc : discs_) {
    const double aside = disc.across - across;
    const double square = disc.radius * disc.radius - aside * aside;
    if (square <= highest) continue;
    highest = square;
    flow = disc.flow;
  }
  return {std::sqrt(highest) / kWidestRadius, flow};
}

}  // namespace spectrad
