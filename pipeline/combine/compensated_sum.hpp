#pragma once

#include "pipeline/host_device.hpp"

namespace spectrad {

/// Kahan's summation. A plain float sum over a million lines would lose three digits, and a Jetson
/// is slow at double.
template <class Value>
class CompensatedSum {
 public:
  SPECTRAD_HOST_DEVICE void add(Value term) {
    const Value corrected = term - excess_;
    const Value sum = sum_ + corrected;
    excess_ = (sum - sum_) - corrected;
    sum_ = sum;
  }

  SPECTRAD_HOST_DEVICE Value sum() const { return sum_; }

 private:
  Value sum_{};
  Value excess_{};
};

}  // namespace spectrad
