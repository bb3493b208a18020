#pragma once

#include <random>
#include <vector>

#include "common/io/frame_feed.hpp"
#include "offline/simulator/optics.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// A spectral-domain OCT scanner over a layered sample that drifts sideways. Its 12-bit camera
/// speaks any frame format. The same shape always gives the same frames.
class Simulator final : public FrameFeed {
 public:
  Simulator(const FrameShape& frame, const Optics& optics);

  std::optional<FrameHeader> read(std::byte* payload, const Wakeup& stop) override;

 private:
  FrameShape frame_;
  std::vector<std::int16_t> scan_;   // One period of the sample, without noise.
  std::vector<std::int16_t> noise_;  // Each line adds a stretch of this, from a random start.
  std::vector<std::int16_t> line_;
  std::minstd_rand random_;
  std::uint64_t frames_made_ = 0;
};

}  // namespace spectrad
