#include "offline/simulator/scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "pipeline/curves.hpp"

namespace spectrad {
namespace {

/// Depth runs from 0 to 1 at the Nyquist frequency. Amplitude is in counts, and phase in turns.
struct Reflector {
  double depth;
  double amplitude;
  double phase;
};

/// Returns the reflectors at the lateral position `across`, from 0 to 1: bright boundaries, with
/// scattering tissue between them.
std::vector<Reflector> reflectors_at(double across, double phase_of_boundaries,
                                     std::minstd_rand& random) {
  struct Layer {
    double thickness;
    double ripples;
    double boundary;
    double scatter;
  };
  constexpr std::array<Layer, 4> kLayers{
      {{0.05, 3, 150, 16}, {0.08, 2, 20, 1.5}, {0.10, 5, 50, 9}, {0.20, 1, 70, 7}}};
  constexpr double kScatterersInDepth = 220;

  const auto wave = [&](double count, double phase) {
    return std::sin(2 * kPi * count * across + phase);
  };
  const double pit = std::exp(-std::pow((across - 0.5) / 0.07, 2));
  std::uniform_real_distribution<double> uniform;
  std::vector<Reflector> reflectors;
  double top = 0.24 + 0.06 * wave(1, 1) + 0.012 * wave(4, 0) + 0.09 * pit;
  for (const Layer& layer : kLayers) {
    const bool deepest = &layer == &kLayers.back();
    const double thickness =
        layer.thickness * (1 + 0.15 * wave(layer.ripples, 2)) * (deepest ? 1 : 1 - 0.4 * pit);
    reflectors.push_back({top, layer.boundary, phase_of_boundaries});
    for (int i = 0; i < layer.thickness * kScatterersInDepth; ++i) {
      const double into = uniform(random);
      const double fading = std::exp(-into * (deepest ? 3 : 0.7));
      reflectors.push_back({top + into * thickness, layer.scatter * fading, uniform(random)});
    }
    top += thickness;
  }
  return reflectors;
}

double value_at(const Curve& curve, double position) {
  const auto below = static_cast<std::size_t>(std::clamp(position, 0.0, curve.size() - 2.0));
  return curve[below] + (position - static_cast<double>(below)) * (curve[below + 1] - curve[below]);
}

/// Computes interference fringes. Phases are 32-bit fractions of a turn, which wrap by themselves
/// and index a table of cosines.
class Fringes {
 public:
  Fringes(int samples, const Optics& optics) {
    for (int m = 0; m < samples; ++m) {
      const double wavenumber = optics.positions.empty() ? m : place_of(optics.positions, m);
      const double phase = optics.phase.empty() ? 0 : value_at(optics.phase, wavenumber);
      pixels_.push_back({static_cast<std::uint64_t>(std::llround(std::ldexp(wavenumber, 16))),
                         fixed(std::fmod(phase / (2 * kPi), 1))});
    }
    for (std::size_t i = 0; i < cosines_.size(); ++i) {
      cosines_[i] = static_cast<float>(std::cos(2 * kPi * static_cast<double>(i) / kTableSize));
    }
  }

  /// Sums the fringes of all reflectors at each sample, delayed by `lag` turns.
  std::vector<float> of(const std::vector<Reflector>& reflectors, double lag) const {
    std::vector<float> sum(pixels_.size());
    for (const Reflector& reflector : reflectors) {
      const auto amplitude = static_cast<float>(reflector.amplitude);
      const std::uint32_t step = fixed(reflector.depth / 2);
      const std::uint32_t start = fixed(reflector.phase - lag);
      for (std::size_t m = 0; m < sum.size(); ++m) {
        const auto travel = static_cast<std::uint32_t>(step * pixels_[m].wavenumber >> 16);
        sum[m] +=
            amplitude * cosines_[(start + travel + pixels_[m].dispersion) >> (32 - kTableBits)];
      }
    }
    return sum;
  }

 private:
  static constexpr int kTableBits = 12;
  static constexpr int kTableSize = 1 << kTableBits;

  static std::uint32_t fixed(double turns) {
    return static_cast<std::uint32_t>(std::llround(std::ldexp(turns, 32)));
  }

  struct Pixel {
    std::uint64_t wavenumber;  // The unit is 1/65,536 of a sample.
    std::uint32_t dispersion;
  };

  std::vector<Pixel> pixels_;
  std::array<float, kTableSize> cosines_{};
};

}  // namespace

std::vector<std::int16_t> simulate_scan(const FrameShape& frame, const Optics& optics) {
  constexpr int kMaxValues = 1 << 21;  // This bounds the start-up time.
  constexpr double kReference = 2400;
  const int lines = std::min(std::max(frame.lines, 64), kMaxValues / frame.values());
  const int components = components_of(frame.format);
  const Curve light = make_window(WindowKind::gaussian, frame.samples, 0.3 * frame.samples);
  const Fringes fringes(frame.samples, optics);
  std::minstd_rand random;

  std::vector<std::int16_t> scan(static_cast<std::size_t>(lines) * frame.values());
  for (int line = 0; line < lines; ++line) {
    // A phase that turns briskly from line to line keeps boundaries out of the frame's mean.
    const auto reflectors = reflectors_at(1.0 * line / lines, 0.382 * line, random);
    for (int part = 0; part < components; ++part) {
      const std::vector<float> fringe = fringes.of(reflectors, 0.25 * part);
      for (int m = 0; m < frame.samples; ++m) {
        const double counts = light[m] * (fringe[m] + (components == 1 ? kReference : 0));
        scan[(static_cast<std::size_t>(line) * frame.samples + m) * components + part] =
            static_cast<std::int16_t>(std::lround(counts));
      }
    }
  }
  return scan;
}

}  // namespace spectrad
