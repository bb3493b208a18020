#pragma once

#include <string>

#include "config/curves/curve_request.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad::config {

inline constexpr std::size_t kMaxCurveBytes = 16 << 20;

/// The largest value allowed in a curve or a setting, so that sums of them still fit a float.
inline constexpr double kHuge = 1e30;

/// Reads one curve, or one for each channel, from an array file, text or bare floats. Each has
/// finite values, as many as are asked for. Throws an Error that names the file and the cause.
std::vector<Curve> read_curve_file(const std::string& path, const CurveRequest& request);

}  // namespace spectrad::config
