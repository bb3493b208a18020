#pragma once

#include <cstdint>
#include <memory>

#include "offline/simulator/optics.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// What the simulated camera sees of a sample, before noise.
class Scene {
 public:
  virtual ~Scene() = default;

  virtual void start_frame(std::uint64_t number) = 0;

  /// Returns one line of that frame, in 12-bit counts with room left for noise. I/Q values are
  /// centred on zero. They are valid until the next call.
  virtual const std::int16_t* line(int index) = 0;
};

/// One cross-section of a layered sample that drifts sideways.
std::unique_ptr<Scene> make_drifting_scene(const FrameShape& frame, const Optics& optics);

/// A still sample with blood flowing in its vessels, scanned place by place as `scan` says.
std::unique_ptr<Scene> make_volume_scene(const FrameShape& frame, const ScanShape& scan,
                                         const Optics& optics);

}  // namespace spectrad
