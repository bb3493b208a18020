#pragma once

#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/cuda/transform.hpp"

namespace spectrad::cuda {

/// One stream, with all that a frame needs on its way from host memory to host memory.
/// Lanes share nothing, so their uploads, kernels and downloads overlap freely.
class Lane {
 public:
  Lane(const Device& device, const Layout& layout, EngineKind kind, MemoryMode memory);

  /// The stream is idle when this returns, which Tegra asks before the CPU touches managed memory.
  EngineTimes process(const std::shared_ptr<const Tables>& tables, const std::byte* input,
                      std::byte* output);

 private:
  enum class Owner { gpu, host };

  Steps adopt(const std::shared_ptr<const Tables>& tables);
  void hand_over(const std::byte* slot, std::size_t bytes, Owner owner);
  void record(const Event& event);

  MemoryMode memory_;
  bool prefetches_;
  std::size_t input_bytes_;
  std::size_t output_bytes_;

  Stream stream_ = make_stream();
  Event started_ = make_event();
  Event uploaded_ = make_event();
  Event computed_ = make_event();
  Event finished_ = make_event();

  std::unique_ptr<Transform> transform_;
  Buffer staged_input_;
  Buffer staged_output_;
  Buffer frame_mean_;
  Buffer device_tables_;
  std::shared_ptr<const Tables> tables_;  // what device_tables_ holds
};

}  // namespace spectrad::cuda
