#pragma once

#include "pipeline/cuda/chain.hpp"
#include "pipeline/cuda/device.hpp"

namespace spectrad::cuda {

/// Takes a frame from host memory to host memory: the copies around the chain, and the wait. Lanes
/// have their own streams and scratch memory, so their uploads, kernels and downloads overlap.
class Lane {
 public:
  /// `options.memory` must not be automatic. The chain must outlive the lane.
  Lane(const Device& device, Chain& chain, const EngineOptions& options);

  /// Its streams are idle when this returns, which Tegra requires before the CPU touches managed
  /// memory.
  EngineTimes process(const Job& job);

 private:
  enum class Owner { gpu, host };

  /// Some of a frame's lines, on a stream of their own: one slice's result can be on its way down
  /// while the next is on its way up.
  struct Slice {
    Workspace workspace;
    Stream stream = make_stream();
    Event started = make_event();
    Event uploaded = make_event();
    Event computed = make_event();
    Event downloaded = make_event();
  };

  /// Where the kernels find a job's memory: in place, or in the lane's staging buffers.
  struct Route {
    InputView input;  ///< Only the kept lines are staged.
    PerOutput<OutputView> results;
    bool uploads;
    bool downloads;
    /// Whether there is work before and after the kernels. A stage with none records no event.
    bool has_upload_stage;
    bool has_download_stage;
  };

  const FrameShape& frame() const { return chain_.layout().frame; }
  std::vector<Slice> make_slices(int count) const;
  Route route_for(const Job& job) const;
  std::byte* reachable(const std::byte* host) const;
  void upload(const Slice& slice, const Job& job, const Route& route);
  void compute(Slice& slice, const Job& job, const Route& route);
  void download(const Slice& slice, const Job& job, const Route& route);
  void wait_for(const Event& event, const Slice& slice, Deadline spin_end);
  void hand_over(const Job& job, Owner owner, cudaStream_t stream) const;

  Chain& chain_;
  int device_;
  MemoryMode memory_;
  bool prefetches_;
  Waiting waiting_;
  bool slices_every_frame_;  // Otherwise only lone ones, since under load the frames overlap.
  bool was_short_ = true;    // Whether the GPU took at most kShortFrame for the last frame.
  Event wake_up_ = make_event(Waiting::sleep);
  std::vector<Slice> whole_frame_;
  std::vector<Slice> slices_;  // Empty where frames always stay whole.
  Buffer staged_input_;
  std::vector<Buffer> staged_results_;
  DeviceTables tables_;
};

}  // namespace spectrad::cuda
