#pragma once

#include <mutex>

#include "pipeline/cuda/chain.hpp"
#include "pipeline/cuda/device.hpp"

namespace spectrad::cuda {

/// Runs a chain on other people's streams and device memory, where a Lane runs it on its own. Any
/// thread may call it, and keeps its current GPU.
class StreamRunner {
 public:
  /// The chain must outlive it.
  StreamRunner(Device device, Chain& chain, const std::shared_ptr<const Tables>& tables);
  /// Waits for the work that it has enqueued.
  ~StreamRunner();

  /// It never copies, allocates or waits. Throws an Error if the GPU cannot reach a view.
  void enqueue(InputView input, const PerOutput<OutputView>& results, cudaStream_t stream);

  /// Work that is already enqueued or captured keeps the tables that it was given.
  void retune(const std::shared_ptr<const Tables>& tables);

 private:
  void check_reachable(const void* memory, const char* name) const;

  const Device device_;
  Chain& chain_;
  Workspace workspace_;
  Stream upload_stream_ = make_stream();
  Event workspace_free_ = make_ordering_event();

  std::mutex mutex_;
  // Guarded by mutex_.
  std::unique_ptr<DeviceTables> tables_;
  bool captured_ = false;  // Whether a graph may still refer to tables_.
  std::vector<std::unique_ptr<DeviceTables>> captured_tables_;
};

}  // namespace spectrad::cuda
