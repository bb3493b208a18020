#pragma once

#include <vector>

#include "pipeline/combine/passes.hpp"
#include "pipeline/cpu/fftw.hpp"
#include "pipeline/cpu/thread_pool.hpp"
#include "pipeline/layout.hpp"

namespace spectrad::cpu {

/// One output's FFT down the lines.
class SecondFft {
 public:
  SecondFft(const Layout& layout, int output, int threads);

  void run(const ColumnTransform& transform, ThreadPool& pool) const;

 private:
  /// So many neighbouring columns are taken at once, so that whole cache lines are read.
  static constexpr int kColumns = 8;

  /// One thread's columns, each in one piece.
  struct Strip {
    Array<Complex> windowed;
    Array<Complex> spectra;
  };

  void transform_strip(const ColumnTransform& transform, const Strip& strip, int channel,
                       int first) const;

  int channels_;
  int bins_;
  int size_;
  bool keeps_magnitudes_;
  std::vector<float> window_;
  std::vector<Strip> strips_;
  Plan plan_{nullptr, nullptr};
};

}  // namespace spectrad::cpu
