#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "pipeline/layout.hpp"
#include "pipeline/steps/curve.hpp"
#include "pipeline/steps/window.hpp"

namespace spectrad {

/// The simulated instrument's aberrations, as the curves that correct them. An empty curve means
/// none.
struct Optics {
  Curve positions;  ///< Rising positions that make the spectrometer linear in wavenumber.
  Curve phase;      ///< The phase that undoes the dispersion.
};

enum class SceneKind { oct, radio, radar };

struct Simulation {
  SceneKind scene = SceneKind::oct;
  Optics optics{};
  double motion = 0;  ///< How many bins deeper than its place's first a repeat may find the sample.
};

/// What the simulated instrument sees, before its converter's noise.
class Scene {
 public:
  virtual ~Scene() = default;

  virtual void start_frame(std::uint64_t number) = 0;

  /// Returns one line of that frame, in 12-bit counts with room left for noise. I/Q values are
  /// centred on zero. They are valid until the next call. Lines are asked for in order.
  virtual const std::int16_t* line(int index) = 0;
};

/// One cross-section of a layered sample that drifts sideways.
std::unique_ptr<Scene> make_drifting_scene(const FrameShape& frame, const Optics& optics);

/// A curved sample with blood flowing in its vessels, scanned place by place as `scan` says.
std::unique_ptr<Scene> make_volume_scene(const FrameShape& frame, const ScanShape& scan,
                                         const Simulation& simulation);

/// One unbroken stream with a steady carrier, a wandering one, and bursts of data.
std::unique_ptr<Scene> make_radio_scene(const FrameShape& frame);

/// An FMCW radar's chirps, with the echoes of a wall and of two targets that come and go.
std::unique_ptr<Scene> make_radar_scene(const FrameShape& frame);

/// The middle of the 12-bit range, around which a receiver's real samples swing.
inline constexpr int kMiddleCounts = 2048;

/// Depth runs from 0 to 1 at the Nyquist frequency. Amplitude is in counts, and phase in turns.
struct Reflector {
  double depth;
  double amplitude;
  double phase;
};

/// The reference arm's counts at the source's peak. A real line's fringes ride on it.
inline constexpr double kReferenceCounts = 2400;

/// The light source's spectrum, with a peak of 1.
inline Curve source_spectrum(int samples) {
  return make_window(WindowKind::gaussian, samples, 0.3 * samples);
}

/// Computes interference fringes. Phases are 32-bit fractions of a turn, which wrap by themselves
/// and index a table of cosines.
class Interferometer {
 public:
  Interferometer(int samples, const Optics& optics);

  /// Sums the fringes of all reflectors at each sample, delayed by `lag` turns.
  std::vector<float> of(const std::vector<Reflector>& reflectors, double lag) const;

 private:
  static constexpr int kTableBits = 12;
  static constexpr int kTableSize = 1 << kTableBits;

  struct Pixel {
    std::uint64_t wavenumber;  // The unit is 1/65,536 of a sample.
    std::uint32_t dispersion;
  };

  std::vector<Pixel> pixels_;
  std::array<float, kTableSize> cosines_{};
};

}  // namespace spectrad
