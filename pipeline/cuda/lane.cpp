#include "pipeline/cuda/lane.hpp"

#include <nvtx3/nvToolsExt.h>

#include "pipeline/cuda/kernels.hpp"

namespace spectrad::cuda {
namespace {

/// A named span in Nsight Systems.
struct ProfilerRange {
  explicit ProfilerRange(const char* name) { nvtxRangePushA(name); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange() { nvtxRangePop(); }
};

std::byte* mapped(const std::byte* pinned) {
  void* on_device = nullptr;
  SPECTRAD_CHECK(cudaHostGetDevicePointer(&on_device, const_cast<std::byte*>(pinned), 0));
  return static_cast<std::byte*>(on_device);
}

}  // namespace

Lane::Lane(const Device& device, const Layout& layout, EngineKind kind, MemoryMode memory)
    : memory_(memory),
      prefetches_(memory == MemoryMode::managed && device.migrates_on_demand),
      input_bytes_(layout.frame.bytes()),
      output_bytes_(layout.output_bytes()),
      transform_(make_transform(kind, layout)),
      staged_input_(allocate_device(memory == MemoryMode::managed ? 0 : input_bytes_)),
      staged_output_(allocate_device(memory == MemoryMode::pinned ? output_bytes_ : 0)),
      frame_mean_(allocate_device(layout.frame.values() * sizeof(float))),
      device_tables_(allocate_device(Tables::bytes_for(layout))) {}

EngineTimes Lane::process(const std::shared_ptr<const Tables>& tables, const std::byte* input,
                          std::byte* output) {
  const ProfilerRange frame_range("frame");
  cudaStream_t stream = stream_.get();
  Steps steps = adopt(tables);

  // The GPU does not cache mapped memory, so input that is read twice is staged after all.
  const bool rereads = steps.background == Background::frame_mean || transform_->rereads(steps);
  const bool is_mapped = memory_ == MemoryMode::mapped;
  const bool stages_input = memory_ == MemoryMode::pinned || (is_mapped && rereads);
  const std::byte* source = is_mapped ? mapped(input) : input;
  std::byte* target = is_mapped ? mapped(output) : output;

  record(started_);
  {
    const ProfilerRange range("upload");
    if (stages_input) {
      source = staged_input_.get();
      SPECTRAD_CHECK(cudaMemcpyAsync(staged_input_.get(), input, input_bytes_,
                                     cudaMemcpyHostToDevice, stream));
    } else if (memory_ == MemoryMode::managed) {
      hand_over(input, input_bytes_, Owner::gpu);
      hand_over(output, output_bytes_, Owner::gpu);
    }
    record(uploaded_);
  }
  {
    const ProfilerRange range("compute");
    if (steps.background == Background::frame_mean) {
      SPECTRAD_CHECK(launch_frame_mean(steps, source, as<float>(frame_mean_), stream));
      steps.background_curve = as<float>(frame_mean_);
    }
    if (memory_ == MemoryMode::pinned) target = staged_output_.get();
    transform_->enqueue(steps, source, target, stream);
    record(computed_);
  }
  {
    const ProfilerRange range("download");
    if (memory_ == MemoryMode::pinned) {
      SPECTRAD_CHECK(
          cudaMemcpyAsync(output, target, output_bytes_, cudaMemcpyDeviceToHost, stream));
    } else if (memory_ == MemoryMode::managed) {
      hand_over(input, input_bytes_, Owner::host);
      hand_over(output, output_bytes_, Owner::host);
    }
    record(finished_);
  }
  {
    const ProfilerRange range("wait");
    SPECTRAD_CHECK(cudaEventSynchronize(finished_.get()));
  }
  return {is_mapped && !stages_input ? 0 : elapsed_ns(started_, uploaded_),
          elapsed_ns(uploaded_, computed_), is_mapped ? 0 : elapsed_ns(computed_, finished_)};
}

// New tables overwrite the old in stream order: nothing is freed, and no other lane waits.
Steps Lane::adopt(const std::shared_ptr<const Tables>& tables) {
  if (tables != tables_) {
    tables_ = tables;
    SPECTRAD_CHECK(cudaMemcpyAsync(device_tables_.get(), tables->block().data(),
                                   tables->block().size(), cudaMemcpyHostToDevice, stream_.get()));
  }
  return tables->steps(device_tables_.get());
}

void Lane::hand_over(const std::byte* slot, std::size_t bytes, Owner owner) {
  const bool to_gpu = owner == Owner::gpu;
  SPECTRAD_CHECK(cudaStreamAttachMemAsync(stream_.get(), const_cast<std::byte*>(slot), 0,
                                          to_gpu ? cudaMemAttachSingle : cudaMemAttachHost));
  if (!prefetches_) return;
    // A discrete GPU would otherwise move the slot one page fault at a time.
#if CUDART_VERSION >= 13000
  const cudaMemLocation place{to_gpu ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost, 0};
  SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, place, 0, stream_.get()));
#else
  SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, to_gpu ? 0 : cudaCpuDeviceId, stream_.get()));
#endif
}

void Lane::record(const Event& event) {
  SPECTRAD_CHECK(cudaEventRecord(event.get(), stream_.get()));
}

}  // namespace spectrad::cuda
