#pragma once

#include <string>

#include "pipeline/curves.hpp"

namespace spectrad::config {

inline constexpr std::size_t kMaxCurveBytes = 16 << 20;

/// The largest value in a curve or a setting: sums of such stay inside a float.
inline constexpr double kHuge = 1e30;

/// One finite value for each sample, from a .npy vector or from text. Throws an Error that names
/// the file and the cause.
Curve read_curve_file(const std::string& path, int samples);

}  // namespace spectrad::config
