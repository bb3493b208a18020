#pragma once

#include <cstdlib>
#include <vector>

#include "common/base/build.hpp"
#include "tests/support/gpu.hpp"

namespace spectrad::test {

/// Each job costs the emulator a slow compile, so it takes few unless SPECTRAD_ALL_CASES is set.
inline bool takes_few_cases() {
  return SPECTRAD_CUDA_EMULATED && std::getenv("SPECTRAD_ALL_CASES") == nullptr;
}

/// Its tests run on every engine in every memory mode, which engine_test.cpp lists.
class EveryEngine : public testing::TestWithParam<EngineOptions> {
 protected:
  void SetUp() override {
    if (GetParam().backend == Backend::cpu) {
      if (SPECTRAD_FFTW == 0) GTEST_SKIP() << "build: this build has no FFTW";
    } else {
      require_gpu();
    }
  }

  static bool fused() { return GetParam().engine == GpuEngine::fused; }

  static bool is_sanitized() { return sizeof SPECTRAD_SANITIZE > 1; }

  /// The emulated GPU is slow, so it gets smaller frames and fewer of them.
  static bool emulated() { return SPECTRAD_CUDA_EMULATED && GetParam().backend == Backend::cuda; }

  /// The numbers of the cases to run, given how many each kind of engine takes. A case is a compile
  /// on a GPU, and the kernel is the same in all three memory modes, so those share the cases.
  static std::vector<int> cases(int on_cpu, int on_gpu, int on_emulator) {
    const bool is_cpu = GetParam().backend == Backend::cpu;
    const int count = is_cpu ? on_cpu : takes_few_cases() ? on_emulator : on_gpu;
    std::vector<int> numbers;
    for (int i = 0; i < count; ++i) {
      if (is_cpu || i % 3 == static_cast<int>(GetParam().memory) - 1) numbers.push_back(i);
    }
    return numbers;
  }
};

}  // namespace spectrad::test
