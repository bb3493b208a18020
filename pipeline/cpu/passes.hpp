#pragma once

#include <array>
#include <optional>

#include "pipeline/combine/passes.hpp"
#include "pipeline/cpu/second_fft.hpp"

namespace spectrad::cpu {

/// No sum is divided among threads, so the results do not depend on their number.
class CpuPasses final : public Passes {
 public:
  CpuPasses(const Layout& layout, ThreadPool& pool, int threads);

  void align(const Alignment& alignment) override;
  void find_pattern(const PatternSearch& search) override;
  void second_fft(const ColumnTransform& transform) override;
  void average(const Averaging& averaging) override;
  void find_edges(const Folding& folding) override;
  void fold(const Folding& folding) override;
  void clear(const Picture& picture) override;
  void store(const Picture& picture, const Output& output) override;

 private:
  ThreadPool& pool_;
  std::array<std::optional<SecondFft>, kMaxOutputs> second_ffts_;
};

}  // namespace spectrad::cpu
