#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <vector>

#include "offline/simulator/scene.hpp"

namespace spectrad {
namespace {

// The course of the simulated sample's vessels, seen from above. The field is a square of side 1:
// `across` runs along a frame's lines, and `along` from place to place.

/// What a beam meets of a vessel.
struct Lumen {
  double height = 0;  ///< A share of the widest vessel's height, or 0 outside all vessels.
  double flow = 0;    ///< The Doppler shift, in turns from one line to the next.
};

/// An artery and a vein, which arch around the field's middle from its left edge and branch.
class Vessels {
 public:
  Vessels();

  /// Chooses the cross-section that at() looks in.
  void cut(double along);
  Lumen at(double across) const;

 private:
  /// A vessel is a chain of overlapping balls.
  struct Ball {
    double across;
    double along;
    double radius;
    double flow;
  };

  void grow(Ball ball, double heading, double bend, double length);

  std::vector<Ball> balls_;
  std::vector<Ball> discs_;  // The balls' sections in the chosen plane.
};

constexpr double kWidestRadius = 0.024;
constexpr double kNarrowestRadius = 0.004;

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

// A volume has too many lines to keep, and too many reflectors to sum for each. So a few columns of
// each slab of tissue are computed at the start. A line blends two of them, and moves the blend to
// the slab's depth by multiplying it with the fringe of a mirror there.

constexpr double kLinesInSpeckle = 3;
constexpr int kPlacesWithoutVolumes = 256;
constexpr double kGreatestDepth = 0.7;
// The vessels lie in the dark gap between the two slabs, where no static speckle hides their flow.
constexpr double kVesselDepth = 0.125;
constexpr double kVesselHeight = 0.085;
constexpr int kVesselSizes = 8;

struct ComplexFringe {
  ComplexFringe(const Interferometer& fringes, const std::vector<Reflector>& reflectors)
      : re(fringes.of(reflectors, 0)), im(fringes.of(reflectors, 0.25)) {}

  /// Becomes the product of two fringes, in which their depths add up.
  void multiply(const ComplexFringe& a, const ComplexFringe& b) {
    for (std::size_t m = 0; m < re.size(); ++m) re[m] = a.re[m] * b.re[m] - a.im[m] * b.im[m];
    for (std::size_t m = 0; m < im.size(); ++m) im[m] = a.re[m] * b.im[m] + a.im[m] * b.re[m];
  }

  std::vector<float> re;
  std::vector<float> im;
};

/// Scatterers between two depths under a slab's top. Their amplitude falls by e^-fading.
struct Stratum {
  double top;
  double bottom;
  double amplitude;
  double fading;
};

/// Columns with the same strata and independent speckle.
using Slab = std::vector<ComplexFringe>;

Slab make_slab(const Interferometer& fringes, int samples, const std::vector<Stratum>& strata,
               std::minstd_rand& random) {
  constexpr double kScatterersInDepth = 320;
  const int columns = std::clamp((1 << 16) / samples, 4, 64);  // This bounds the start-up time.
  std::uniform_real_distribution<double> uniform;
  Slab slab;
  for (int column = 0; column < columns; ++column) {
    std::vector<Reflector> reflectors;
    for (const Stratum& stratum : strata) {
      const double thickness = stratum.bottom - stratum.top;
      for (int i = 0; i <= thickness * kScatterersInDepth; ++i) {
        const double into = uniform(random);
        reflectors.push_back({stratum.top + into * thickness,
                              stratum.amplitude * std::exp(-into * stratum.fading),
                              uniform(random)});
      }
    }
    slab.emplace_back(fringes, reflectors);
  }
  return slab;
}

/// A hash in which every bit depends on both arguments.
std::uint64_t scramble(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = (seed << 24) + index + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15;
  return bits >> 32;
}

/// How a slab appears in one line.
struct Placement {
  double depth;
  double gain;
  double phase;        ///< In turns.
  std::uint64_t seed;  ///< The same seed and position give the same speckle.
  double position;     ///< In lines.
};

class VolumeScene final : public Scene {
 public:
  VolumeScene(const FrameShape& frame, const ScanShape& scan, const Simulation& simulation)
      : frame_(frame),
        scan_(scan),
        motion_(simulation.motion),
        undispersed_(frame.samples, {simulation.optics.positions, {}}),
        sum_(frame.samples),
        line_(frame.kept_values()) {
    const Curve light = source_spectrum(frame.samples);
    light_.assign(light.begin(), light.end());

    const Interferometer fringes(frame.samples, simulation.optics);
    std::minstd_rand random;
    const auto slab = [&](const std::vector<Stratum>& strata) {
      return make_slab(fringes, frame.samples, strata, random);
    };
    inner_ = slab({{0, 0.006, 50, 0}, {0, 0.035, 16, 0.5}, {0.045, 0.08, 9, 0}});
    outer_ = slab({{0, 0.04, 8, 0}, {0.065, 0.07, 36, 0}, {0.085, 0.1, 24, 0}, {0.1, 0.27, 10, 2}});
    for (int size = 1; size <= kVesselSizes; ++size) {
      blood_.push_back(slab({{0, kVesselHeight * size / kVesselSizes, 20, 0}}));
    }

    // The slabs already hold the dispersion. A mirror's phase is 0 in the middle of the line, so
    // that a slope does not read as flow.
    const int depths = std::clamp((1 << 20) / frame.samples, 32, 512);
    for (int i = 0; i < depths; ++i) {
      const double depth = kGreatestDepth * i / depths;
      mirrors_.emplace_back(undispersed_,
                            std::vector<Reflector>{{depth, 1, -depth * frame.samples / 4}});
    }
    if (motion_ > 0) moved_mirrors_ = mirrors_;
  }

  void start_frame(std::uint64_t number) override {
    const std::uint64_t places = scan_.places > 0 ? scan_.places : kPlacesWithoutVolumes;
    const std::uint64_t in_volume = number % (places * scan_.repeats);
    number_ = number;
    place_ = in_volume / scan_.repeats;
    along_ = (static_cast<double>(place_) + 0.5) / static_cast<double>(places);
    reversed_ = scan_.bidirectional && in_volume % 2 == 1;
    vessels_.cut(along_);
    // Each place's first frame finds the sample at rest, so registered repeats show a still one.
    shift_.reset();
    if (motion_ == 0 || in_volume % scan_.repeats == 0) return;
    const double bins = motion_ * std::ldexp(scramble(0, number), -32);
    is_moved_.assign(mirrors_.size(), false);
    shift_.emplace(undispersed_, std::vector<Reflector>{{2 * bins / frame_.samples, 1, 0}});
  }

  const std::int16_t* line(int index) override {
    const double across = across_of(index);
    const double x = across - 0.55;
    const double y = along_ - 0.5;
    // The sample is tilted as well as curved, so no slab at a fixed depth holds both vessels.
    const double bowl = 0.35 - 0.3 * (x * x + y * y) + 0.24 * y + 0.008 * std::sin(15 * x + 6 * y);
    const double pit = 0.085 * std::exp(-(x * x + y * y) / 0.008);
    const Lumen lumen = vessels_.at(across);
    const int size =
        std::min(static_cast<int>(std::ceil(lumen.height * kVesselSizes)), kVesselSizes);
    const double vessel_top =
        bowl + pit / 2 + kVesselDepth - kVesselHeight * size / kVesselSizes / 2;
    const double shadow = 1 - 0.6 * lumen.height;
    const double position = across * frame_.lines;

    const int components = components_of(frame_.format);
    for (int part = 0; part < components; ++part) {
      const double lag = -0.25 * part;
      std::fill(sum_.begin(), sum_.end(), components == 1 ? kReferenceCounts : 0);
      add(inner_, {bowl + pit, 1, lag, 2 * place_, position});
      add(outer_, {bowl + 0.17, shadow, lag, 2 * place_ + 1, position});
      // Blood has new speckle in every frame, and its phase advances with time.
      if (size > 0) {
        add(blood_[size - 1], {vessel_top, 1, lag + lumen.flow * index, number_, 1.0 * index});
      }
      components == 1 ? expose<1>(part) : expose<2>(part);
    }
    return line_.data();
  }

 private:
  /// Where the beam is during a line, from 0 to 1.
  double across_of(int index) const {
    const double time = ((reversed_ ? frame_.lines - 1 - index : index) + 0.5) / frame_.lines;
    return scan_.sinusoidal ? (1 - std::cos(kPi * time)) / 2 : time;
  }

  /// Returns the mirror at a depth of the sample, which this frame's shift has moved. A frame needs
  /// few of them, and each for many lines, so they are moved when first asked for.
  const ComplexFringe& mirror_at(double depth) {
    const auto index =
        static_cast<std::size_t>(depth / kGreatestDepth * static_cast<double>(mirrors_.size()));
    if (!shift_) return mirrors_[index];
    if (!is_moved_[index]) moved_mirrors_[index].multiply(mirrors_[index], *shift_);
    is_moved_[index] = true;
    return moved_mirrors_[index];
  }

  /// Neighbouring lines blend the same two columns, so still tissue keeps its phase between them.
  void add(const Slab& slab, const Placement& placement) {
    const double speckles = placement.position / kLinesInSpeckle;
    const auto speckle = static_cast<std::uint64_t>(speckles);
    const double blend = kPi / 2 * (speckles - std::floor(speckles));
    const ComplexFringe& from = slab[scramble(placement.seed, speckle) % slab.size()];
    const ComplexFringe& to = slab[scramble(placement.seed, speckle + 1) % slab.size()];
    const ComplexFringe& mirror = mirror_at(placement.depth);
    const auto of_from = static_cast<float>(placement.gain * std::cos(blend));
    const auto of_to = static_cast<float>(placement.gain * std::sin(blend));
    const auto cosine = static_cast<float>(std::cos(2 * kPi * placement.phase));
    const auto sine = static_cast<float>(std::sin(2 * kPi * placement.phase));
    for (std::size_t m = 0, end = sum_.size(); m < end; ++m) {
      const float re = of_from * from.re[m] + of_to * to.re[m];
      const float im = of_from * from.im[m] + of_to * to.im[m];
      sum_[m] += cosine * (re * mirror.re[m] - im * mirror.im[m]) -
                 sine * (re * mirror.im[m] + im * mirror.re[m]);
    }
  }

  template <int kComponents>
  void expose(int part) {
    for (std::size_t m = 0, end = sum_.size(); m < end; ++m) {
      line_[m * kComponents + part] = static_cast<std::int16_t>(light_[m] * sum_[m]);
    }
  }

  const FrameShape frame_;
  const ScanShape scan_;
  const double motion_;
  const Interferometer undispersed_;
  std::vector<float> light_;
  Slab inner_;
  Slab outer_;
  std::vector<Slab> blood_;  // One slab for each height of a vessel.
  std::vector<ComplexFringe> mirrors_;
  Vessels vessels_;

  std::uint64_t number_ = 0;
  std::uint64_t place_ = 0;
  double along_ = 0;
  bool reversed_ = false;
  std::optional<ComplexFringe> shift_;  // That of a mirror as deep as the sample has moved.
  std::vector<ComplexFringe> moved_mirrors_;
  std::vector<bool> is_moved_;
  std::vector<float> sum_;
  std::vector<std::int16_t> line_;
};

}  // namespace

std::unique_ptr<Scene> make_volume_scene(const FrameShape& frame, const ScanShape& scan,
                                         const Simulation& simulation) {
  return std::make_unique<VolumeScene>(frame, scan, simulation);
}

}  // namespace spectrad
