#pragma once

#include <cmath>
#include <vector>

namespace spectrad {

/// ||result - expected|| / ||expected||, the measure in which accuracy is promised.
inline double relative_error(const float* result, const std::vector<float>& expected) {
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference += std::pow(result[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return std::sqrt(difference / size);
}

}  // namespace spectrad
