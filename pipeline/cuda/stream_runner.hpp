#pragma once

#include <mutex>

#include "pipeline/cuda/chain.hpp"
#include "pipeline/cuda/device.hpp"

namespace spectrad::cuda {

/// Runs a chain on other people's streams and device memory, where a Lane runs it on its own.
/// enqueue() and Retuning::apply() must be called one at a time.
class StreamRunner {
 public:
  /// New tables on their way in, and then the old ones on their way out. If any work was enqueued
  /// with those, destroying it waits for the GPU. It leaves the thread's current GPU as it was.
  class Retuning {
   public:
    Retuning(StreamRunner& runner, const std::shared_ptr<const Tables>& tables);
    ~Retuning();

    /// It does not wait. Work that is already enqueued or captured keeps the tables that it had.
    void apply();

   private:
    StreamRunner& runner_;
    std::lock_guard<std::mutex> lock_;
    DeviceGuard guard_;
    bool must_wait_ = false;
  };

  /// The chain must outlive it, and its GPU must be current.
  StreamRunner(Device device, Chain& chain, const std::shared_ptr<const Tables>& tables);
  /// Waits for the work that it has enqueued.
  ~StreamRunner();

  /// The next two calls need it to be the current GPU.
  const Device& device() const { return device_; }

  /// Throws an Error if the GPU cannot reach a view, or if the stream is being captured and the
  /// chain cannot be replayed.
  void check(InputView input, const PerOutput<OutputView>& results, cudaStream_t stream) const;

  /// It never allocates or waits.
  void enqueue(const FramePlan& plan, InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream);

 private:
  void check_reachable(const void* memory, const char* name) const;

  const Device device_;
  Chain& chain_;
  Workspace workspace_;
  Buffer aligned_input_;  // For lines that lie less well aligned than in a packed frame.
  Stream upload_stream_ = make_stream();
  Event workspace_free_ = make_ordering_event();
  std::unique_ptr<DeviceTables> tables_;
  bool enqueued_ = false;  // Whether a kernel may still be reading tables_.
  bool captured_ = false;  // Whether a graph may still refer to them.

  std::mutex retuning_;  // It guards the next two.
  std::unique_ptr<DeviceTables> spare_tables_;
  std::vector<std::unique_ptr<DeviceTables>> captured_tables_;
};

}  // namespace spectrad::cuda
