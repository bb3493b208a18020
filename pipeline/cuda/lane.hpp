#pragma once

#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/cuda/transform.hpp"

namespace spectrad::cuda {

/// All that a frame needs on its way from host memory to host memory. Lanes share nothing, so their
/// uploads, kernels and downloads overlap freely.
class Lane {
 public:
  /// `options.memory` must not be automatic.
  Lane(const Device& device, const Layout& layout, EngineKind kind, const EngineOptions& options);

  /// Its streams are idle when this returns, which Tegra asks before the CPU touches managed
  /// memory.
  EngineTimes process(const std::shared_ptr<const Tables>& tables, const std::byte* input,
                      std::byte* output);

 private:
  enum class Owner { gpu, host };

  /// Some of a frame's lines, on a stream of their own: one slice's result can be on its way down
  /// while the next is on its way up.
  struct Slice {
    int first_line;
    int lines;
    std::unique_ptr<Transform> transform;
    Event finished;
    Stream stream = make_stream();
    Event started = make_event();
    Event uploaded = make_event();
    Event computed = make_event();
  };

  Steps take_tables(const std::shared_ptr<const Tables>& tables);
  std::byte* reachable(const std::byte* host) const;
  void find_frame_mean(Steps& steps, const std::byte* input);
  void hand_over(const std::byte* input, const std::byte* output, Owner owner);

  Layout layout_;
  int device_;
  MemoryMode memory_;
  bool prefetches_;
  std::vector<Slice> slices_;
  Event mean_found_ = make_event();
  Buffer staged_input_;
  Buffer staged_output_;
  Buffer frame_mean_;
  Buffer device_tables_;
  std::shared_ptr<const Tables> tables_;  // what device_tables_ holds
};

}  // namespace spectrad::cuda
