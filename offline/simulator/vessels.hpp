// The course of the simulated sample's vessels, seen from above. The field is a square of side 1:
// `across` runs along a frame's lines, and `along` from place to place.
#pragma once

#include <vector>

namespace spectrad {

/// What a beam meets of a vessel.
struct Lumen {
  double height = 0;  ///< As a share of the widest vessel's. It is 0 outside all vessels.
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
  std::vector<Ball> discs_;  // These are the balls' sections in the chosen plane.
};

}  // namespace spectrad
