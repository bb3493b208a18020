#pragma once

#include "daemon/core/slot_pool.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// A frame on its way through the daemon. Each stage adds its own fields to the header.
struct Frame {
  FrameHeader header;
  Lease spectra;
  Lease magnitudes;
};

}  // namespace spectrad
