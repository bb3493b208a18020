#pragma once

#include <random>
#include <vector>

#include "common/transport/frame_feed.hpp"
#include "offline/simulator/scene.hpp"

namespace spectrad {

/// An OCT scanner, a radio or a radar, whose 12-bit converter speaks any frame format. With a scan
/// the scanner takes volumes of a sample with vessels, and without one a sample that drifts
/// sideways. The same arguments always give the same frames. Every channel sees the scene, and what
/// is not kept is blank.
class Simulator final : public FrameFeed {
 public:
  Simulator(const FrameShape& frame, const ScanShape& scan, const Simulation& simulation);

  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) override;

 private:
  /// Puts a line of the scene, with noise, where a channel has its samples in `line_`.
  void expose(const std::int16_t* clean, int channel);

  FrameShape frame_;
  std::unique_ptr<Scene> scene_;
  std::vector<std::int16_t> noise_;  // Each line adds a stretch of this, from a random start.
  std::vector<std::int16_t> line_;
  std::minstd_rand random_;
  std::uint64_t frames_made_ = 0;
};

}  // namespace spectrad
