#include "pipeline/cuda/lane.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cmath>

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

/// Each slice adds CUDA calls, which only a large frame's copies can hide. cuFFT's frames are never
/// sliced, since its rounding may depend on the batch's size, and so would depend on the load.
int automatic_slices(const Chain& chain, Waiting waiting) {
  constexpr std::size_t kMinBytes = 4 << 20;
  if (chain.kind() != EngineKind::fused || bus_bytes(chain.layout()) < kMinBytes) return 1;
  return waiting == Waiting::spin ? 4 : 3;
}

}  // namespace

Lane::Lane(const Device& device, Chain& chain, const EngineOptions& options)
    : chain_(chain),
      device_(device.index),
      memory_(options.memory),
      prefetches_(memory_ == MemoryMode::managed && device.migrates_on_demand),
      waiting_(waiting_on_these_cores(options.waiting)),
      slices_every_frame_(options.slices > 1),
      whole_frame_(make_slices(1)),
      staged_input_(allocate_device(
          memory_ == MemoryMode::managed ? 0 : frame().lines * frame().line_bytes())),
      tables_(chain.layout()) {
  const int slices = options.slices > 0 ? options.slices : automatic_slices(chain, waiting_);
  if (memory_ == MemoryMode::pinned && slices > 1) slices_ = make_slices(slices);
  for (int i = 0; i < chain.layout().output_count(); ++i) {
    const bool stages = memory_ != MemoryMode::managed && chain.layout().outputs[i].used;
    staged_results_.push_back(allocate_device(stages ? chain.layout().result_bytes(i) : 0));
  }
}

// The slices grow, so that the download, which takes longest, starts early. They grow slowly, since
// the last one is enqueued late and nothing overlaps its download.
std::vector<Lane::Slice> Lane::make_slices(int count) const {
  const auto start_of = [&](int i) {
    constexpr double kGrowth = 1.3;
    const double share = (std::pow(kGrowth, i) - 1) / (std::pow(kGrowth, count) - 1);
    return static_cast<int>(std::lround(share * frame().kept_lines()));
  };
  std::vector<Slice> slices;
  for (int i = 0; i < count; ++i) {
    const int lines = start_of(i + 1) - start_of(i);
    if (lines > 0) slices.push_back({chain_.make_workspace(start_of(i), lines)});
  }
  return slices;
}

EngineTimes Lane::process(const Job& job) {
  const ProfilerRange frame_range("frame");
  const bool is_sliced = !slices_.empty() && (slices_every_frame_ || job.is_lone) &&
                         !chain_.needs_whole_frame(*job.tables);
  std::vector<Slice>& slices = is_sliced ? slices_ : whole_frame_;
  // New tables overwrite the old between two of this lane's frames, so no other lane waits.
  chain_.load(tables_, job.tables, slices.front().stream.get());
  const Route route = route_for(job);
  for (Slice& slice : slices) {
    upload(slice, job, route);
    compute(slice, job, route);
    download(slice, job, route);
  }

  const ProfilerRange range("wait");
  // Polling for a frame that is likely to outlast it would only cost CPU time.
  const Deadline spin_end = after(job.is_lone && was_short_ ? kShortFrame : kBriefSpin);
  const Slice& first = slices.front();
  EngineTimes times;
  for (const Slice& slice : slices) {
    wait_for(route.has_download_stage ? slice.downloaded : slice.computed, slice, spin_end);
    times.compute_ns += elapsed_ns(slice.uploaded, slice.computed);
    // Each slice has its own stream, so on a busy GPU any of them may end last.
    if (route.has_upload_stage) {
      times.upload_ns = std::max(times.upload_ns, elapsed_ns(first.started, slice.uploaded));
    }
    if (route.has_download_stage) {
      times.download_ns = std::max(times.download_ns, elapsed_ns(first.computed, slice.downloaded));
    }
  }
  // The stages overlap where there are slices, so this errs on the long side.
  was_short_ =
      Seconds(to_seconds(times.upload_ns + times.compute_ns + times.download_ns)) <= kShortFrame;
  return times;
}

/// `event` must be the last thing on the slice's stream.
void Lane::wait_for(const Event& event, const Slice& slice, Deadline spin_end) {
  if (waiting_ == Waiting::spin) return SPECTRAD_CHECK(cudaEventSynchronize(event.get()));
  const auto has_happened = [&] {
    const cudaError_t status = cudaEventQuery(event.get());
    if (status != cudaErrorNotReady) check(status, "cudaEventQuery");
    return status == cudaSuccess;
  };
  if (has_happened() || spin_until(waiting_, has_happened, spin_end - Clock::now())) return;
  // An event that can wake a thread costs an interrupt, so it is recorded only when it is needed.
  record(wake_up_, slice.stream);
  SPECTRAD_CHECK(cudaEventSynchronize(wake_up_.get()));
}

Lane::Route Lane::route_for(const Job& job) const {
  // The GPU does not cache mapped memory, so input that is read twice is staged after all.
  const bool stages = memory_ == MemoryMode::mapped && tables_.rereads_input();
  const std::byte* const input = stages || !job.spectra ? nullptr : reachable(job.spectra);
  PerOutput<std::byte*> results;
  bool downloads = false;
  for (int i = 0; i < job.results.size(); ++i) {
    std::byte* const in_place = job.results[i] ? reachable(job.results[i]) : nullptr;
    const bool staged = job.results[i] && !in_place;
    results.push_back(staged ? staged_results_[i].get() : in_place);
    downloads = downloads || staged;
  }
  const bool uploads = job.spectra && !input;
  const bool managed = memory_ == MemoryMode::managed;
  const InputView staged{staged_input_.get(), frame().line_bytes()};
  return {input ? frame().kept_lines_of(input) : staged.from_row(frame().first_line()),
          packed_views(chain_.layout(), results),
          uploads,
          downloads,
          uploads || managed,
          downloads || managed};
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

void Lane::upload(const Slice& slice, const Job& job, const Route& route) {
  const ProfilerRange range("upload");
  if (route.has_upload_stage && slice.workspace.first_line == 0)
    record(slice.started, slice.stream);
  if (memory_ == MemoryMode::managed) hand_over(job, Owner::gpu, slice.stream.get());
  if (route.uploads) {
    const int first = frame().first_line() + slice.workspace.first_line;
    const IndexRange lines = slice.workspace.lines == frame().kept_lines()
                                 ? job.tables->lines_read()
                                 : IndexRange{first, first + slice.workspace.lines};
    const std::size_t start = frame().line_bytes() * lines.first;
    SPECTRAD_CHECK(cudaMemcpyAsync(
        staged_input_.get() + start, job.spectra + frame().header + start,
        frame().line_bytes() * lines.size(), cudaMemcpyHostToDevice, slice.stream.get()));
  }
  record(slice.uploaded, slice.stream);
}

void Lane::compute(Slice& slice, const Job& job, const Route& route) {
  const ProfilerRange range("compute");
  PerOutput<OutputView> results;
  for (const OutputView& view : route.results) {
    results.push_back(view.data ? view.from_row(slice.workspace.first_line) : view);
  }
  if (job.turn) job.turn->wait();
  chain_.enqueue(slice.workspace, tables_, job.plan,
                 route.input.from_row(slice.workspace.first_line), results, slice.stream.get());
  if (job.turn) job.turn->pass();
  record(slice.computed, slice.stream);
}

void Lane::download(const Slice& slice, const Job& job, const Route& route) {
  const ProfilerRange range("download");
  if (memory_ == MemoryMode::managed) hand_over(job, Owner::host, slice.stream.get());
  for (int i = 0; i < job.results.size(); ++i) {
    const OutputView& view = route.results[i];
    if (!view.data || view.data != staged_results_[i].get()) continue;
    const bool is_whole = slice.workspace.lines == frame().kept_lines();
    const std::size_t bytes = is_whole ? chain_.layout().result_bytes(i)
                                       : std::size_t{view.pitch} * slice.workspace.lines;
    const std::size_t start = std::size_t{view.pitch} * slice.workspace.first_line;
    SPECTRAD_CHECK(cudaMemcpyAsync(job.results[i] + start, view.data + start, bytes,
                                   cudaMemcpyDeviceToHost, slice.stream.get()));
  }
  if (route.has_download_stage) record(slice.downloaded, slice.stream);
}

void Lane::hand_over(const Job& job, Owner owner, cudaStream_t stream) const {
  const bool to_gpu = owner == Owner::gpu;
  const auto attach = [&](const std::byte* slot, std::size_t bytes) {
    if (slot == nullptr) return;
    SPECTRAD_CHECK(cudaStreamAttachMemAsync(stream, const_cast<std::byte*>(slot), 0,
                                            to_gpu ? cudaMemAttachSingle : cudaMemAttachHost));
    // A discrete GPU would otherwise move the slot one page fault at a time.
    if (!prefetches_) return;
#if CUDART_VERSION >= 13000
    const cudaMemLocation place{to_gpu ? cudaMemLocationTypeDevice : cudaMemLocationTypeHost,
                                device_};
    SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, place, 0, stream));
#else
    SPECTRAD_CHECK(cudaMemPrefetchAsync(slot, bytes, to_gpu ? device_ : cudaCpuDeviceId, stream));
#endif
  };
  attach(job.spectra, frame().bytes());
  for (int i = 0; i < job.results.size(); ++i) {
    attach(job.results[i], chain_.layout().result_bytes(i));
  }
}

}  // namespace spectrad::cuda
