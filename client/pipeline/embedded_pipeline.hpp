#pragma once

#include "common/base/build.hpp"
#include "config/settings.hpp"
#include "spectrad/pipeline.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/stream_runner.hpp"
#endif

namespace spectrad {

/// What the C++ and the C interface both stand on. spectrad/pipeline.hpp documents its calls.
class EmbeddedPipeline {
 public:
  explicit EmbeddedPipeline(Settings settings);

  const Layout& layout() const { return settings_.layout; }
  const Engine& engine() const { return *engine_; }
  std::optional<int> device() const;

  std::byte* spectra() const { return spectra_.get(); }
  const std::byte* results() const { return results_.get(); }

  FrameHeader process();
  void enqueue(const void* spectra, std::size_t spectra_pitch, void* results,
               std::size_t results_pitch, CUstream_st* stream);
  void retune(const Settings& next);

 private:
  const Settings settings_;
  const std::unique_ptr<Engine> engine_;
  const Buffer spectra_;
  const Buffer results_;
  std::shared_ptr<const Tables> tables_;
#if SPECTRAD_HAS_CUDA
  std::optional<cuda::StreamRunner> runner_;  // Empty on the CPU.
#endif
  std::uint32_t generation_ = 1;
  std::uint64_t frames_ = 0;
};

}  // namespace spectrad
