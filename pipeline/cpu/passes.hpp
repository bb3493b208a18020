#pragma once

#include "pipeline/combine/passes.hpp"
#include "pipeline/cpu/thread_pool.hpp"

namespace spectrad::cpu {

/// No sum is divided among threads, so the results do not depend on their number.
class CpuPasses final : public Passes {
 public:
  explicit CpuPasses(ThreadPool& pool) : pool_(pool) {}

  void find_pattern(const PatternSearch& search) override;
  void average(const Averaging& averaging) override;
  void fold(const Folding& folding) override;
  void clear(const Picture& picture) override;
  void store(const Picture& picture, const Output& output) override;

 private:
  ThreadPool& pool_;
};

}  // namespace spectrad::cpu
