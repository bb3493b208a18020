// Tells which peaks a background would take out of the picture.
#pragma once

#include <vector>

#include "offline/calibration/line_set.hpp"
#include "pipeline/tables.hpp"

namespace spectrad {

struct RemovedPeak {
  int channel;  ///< Counted among the kept ones.
  int bin;      ///< Of an FFT without padding.
  double loss_db;
};

/// Finds the peaks of each channel's background that are at least half of what its lines show at
/// that depth. Only the resampling and the dispersion of `tuning` are used.
std::vector<RemovedPeak> find_removed_peaks(const Channels& channels,
                                            const std::vector<Curve>& backgrounds,
                                            const Tuning& tuning);

}  // namespace spectrad
