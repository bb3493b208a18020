#include "pipeline/cuda/lane.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>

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

void record(const Event& event, const Stream& stream) {
  SPECTRAD_CHECK(cudaEventRecord(event.get(), stream.get()));
}

}  // namespace

Lane::Lane(const Device& device, const Layout& layout, EngineKind kind,
           const EngineOptions& options)
    : layout_(layout),
      device_(device.index),
      memory_(options.memory),
      prefetches_(memory_ == MemoryMode::managed && device.migrates_on_demand),
      staged_input_(allocate_device(memory_ == MemoryMode::managed ? 0 : layout.frame.bytes())),
      staged_output_(allocate_device(memory_ == MemoryMode::managed ? 0 : layout.output_bytes())),
      frame_mean_(allocate_device(layout.frame.values() * sizeof(float))),
      device_tables_(allocate_device(Tables::bytes_for(layout))) {
  const int lines = layout.frame.lines;
  const int count = memory_ == MemoryMode::pinned ? options.slices : 1;
  // Each slice is twice the one before, so the download, which takes longest, starts early.
  const auto start_of = [&](int i) { return lines * ((1 << i) - 1) / ((1 << count) - 1); };
  for (int i = 0; i < count; ++i) {
    Layout part = layout;
    part.frame.lines = start_of(i + 1) - start_of(i);
    if (part.frame.lines == 0) continue;
    slices_.push_back(
        {start_of(i), part.frame.lines, make_transform(kind, part), make_event(options.waiting)});
  }
}

EngineTimes Lane::process(const std::shared_ptr<const Tables>& tables, const std::byte* input,
                          std::byte* output) {
  const ProfilerRange frame_range("frame");
  Steps steps = take_tables(tables);
  const std::size_t line_bytes = layout_.frame.line_bytes();
  const std::size_t row_bytes = layout_.output_bytes() / layout_.frame.lines;
  const bool managed = memory_ == MemoryMode::managed;

  // The GPU does not cache mapped memory, so input that is read twice is staged after all.
  const bool rereads =
      steps.background == Background::frame_mean || slices_[0].transform->rereads(steps);
  const std::byte* const direct_input = rereads && !managed ? nullptr : reachable(input);
  std::byte* const direct_output = reachable(output);
  const std::byte* const source = direct_input ? direct_input : staged_input_.get();
  std::byte* const target = direct_output ? direct_output : staged_output_.get();

  const auto upload = [&](const Slice& slice) {
    const ProfilerRange range("upload");
    const std::size_t start = slice.first_line * line_bytes;
    if (slice.first_line == 0) record(slice.started, slice.stream);
    if (managed) hand_over(input, output, Owner::gpu);
    if (!direct_input) {
      SPECTRAD_CHECK(cudaMemcpyAsync(staged_input_.get() + start, input + start,
                                     slice.lines * line_bytes, cudaMemcpyHostToDevice,
                                     slice.stream.get()));
    }
    record(slice.uploaded, slice.stream);
  };
  const auto compute = [&](const Slice& slice) {
    const ProfilerRange range("compute");
    Steps part = steps;
    part.lines = slice.lines;
    slice.transform->enqueue(part, source + slice.first_line * line_bytes,
                             target + slice.first_line * row_bytes, slice.stream.get());
    record(slice.computed, slice.stream);
  };
  const auto download = [&](const Slice& slice) {
    const ProfilerRange range("download");
    const std::size_t start = slice.first_line * row_bytes;
    if (managed) hand_over(input, output, Owner::host);
    if (!direct_output) {
      SPECTRAD_CHECK(cudaMemcpyAsync(output + start, target + start, slice.lines * row_bytes,
                                     cudaMemcpyDeviceToHost, slice.stream.get()));
    }
    record(slice.finished, slice.stream);
  };

  const bool needs_whole_frame = steps.background == Background::frame_mean;
  if (needs_whole_frame) {
    std::for_each(slices_.begin(), slices_.end(), upload);
    find_frame_mean(steps, source);
  }
  for (const Slice& slice : slices_) {
    if (!needs_whole_frame) upload(slice);
    compute(slice);
    download(slice);
  }

  const ProfilerRange range("wait");
  EngineTimes times;
  for (const Slice& slice : slices_) {
    SPECTRAD_CHECK(cudaEventSynchronize(slice.finished.get()));
    times.compute_ns += elapsed_ns(slice.uploaded, slice.computed);
  }
  const Slice& first = slices_.front();
  const Slice& last = slices_.back();
  if (managed || !direct_input) times.upload_ns = elapsed_ns(first.started, last.uploaded);
  if (managed || !direct_output) times.download_ns = elapsed_ns(first.computed, last.finished);
  return times;
}

// New tables overwrite the old between two of this lane's frames: nothing is freed, and no other
// lane waits.
Steps Lane::take_tables(const std::shared_ptr<const Tables>& tables) {
  if (tables != tables_) {
    tables_ = tables;
    cudaStream_t stream = slices_[0].stream.get();
    SPECTRAD_CHECK(cudaMemcpyAsync(device_tables_.get(), tables->block().data(),
                                   tables->block().size(), cudaMemcpyHostToDevice, stream));
    SPECTRAD_CHECK(cudaStreamSynchronize(stream));  // the other slices read them too
  }
  return tables->steps(device_tables_.get());
}

/// Where a kernel finds host memory, or null if it has to be copied.
std::byte* Lane::reachable(const std::byte* host) const {
  if (memory_ == MemoryMode::pinned) return nullptr;
  if (memory_ == MemoryMode::managed) return const_cast<std::byte*>(host);
  cudaPointerAttributes attributes{};
  SPECTRAD_CHECK(cudaPointerGetAttributes(&attributes, host));
  return attributes.type == cudaMemoryTypeHost ? static_cast<std::byte*>(attributes.devicePointer)
                                               : nullptr;
}

void Lane::find_frame_mean(Steps& steps, const std::byte* input) {
  const Stream& stream = slices_[0].stream;
  for (const Slice& slice : slices_)
    SPECTRAD_CHECK(cudaStreamWaitEvent(stream.get(), slice.uploaded.get(), 0));
  SPECTRAD_CHECK(launch_frame_mean(steps, input, as<float>(frame_mean_), stream.get()));
  record(mean_found_, stream);
  for (const Slice& slice : slices_)
    SPECTRAD_CHECK(cudaStreamWaitEvent(slice.stream.get(), mean_found_.get(), 0));
  steps.background_curve = as<float>(frame_mean_);
}

void Lane::hand_over(const std::byte* input, const std::byte* output, Owner owner) {
  const bool to_gpu = owner == Owner::gpu;
  cudaStream_t stream = slices_[0].stream.get();
  for (const auto& [slot, bytes] :
       {std::pair(input, layout_.frame.bytes()), {output, layout_.output_bytes()}}) {
    SPECTRAD_CHECK(cudaStreamAttachMemAsync(stream, const_cast<std::byte*>(slot), 0,
                                            to_gpu ? cudaMemAttachSingle : cudaMemAttachHost));
    if (!prefetches_) continue;
      // A discrete GPU would otherwise move the slot one page fault at a time.
#if CUDART_VERSION >= 13000
    const cudaMemLocation place{to_gpu ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost,
                                device_};
    SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, place, 0, stream));
#else
    SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, to_gpu ? device_ : cudaCpuDeviceId, stream));
#endif
  }
}

}  // namespace spectrad::cuda
