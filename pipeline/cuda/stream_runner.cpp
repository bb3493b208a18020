#include "pipeline/cuda/stream_runner.hpp"

#include <utility>

#include "common/base/errors.hpp"

namespace spectrad::cuda {
namespace {

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  SPECTRAD_CHECK(cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace

StreamRunner::StreamRunner(Device device, Chain& chain, const std::shared_ptr<const Tables>& tables)
    : device_(std::move(device)),
      chain_(chain),
      workspace_(chain.make_workspace(chain.layout().frame.lines)) {
  retune(tables);
}

StreamRunner::~StreamRunner() {
  const DeviceGuard guard;
  if (cudaSetDevice(device_.index) == cudaSuccess) cudaDeviceSynchronize();
}

void StreamRunner::check_reachable(const void* memory, const char* name) const {
  cudaPointerAttributes attributes{};
  SPECTRAD_CHECK(cudaPointerGetAttributes(&attributes, memory));
  if (attributes.type == cudaMemoryTypeUnregistered) {
    throw bad_call("{} is in ordinary host memory, which the GPU cannot reach", name);
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device_.index) {
    throw bad_call("{} is on GPU {}, but pipeline.device is {}", name, attributes.device,
                   device_.index);
  }
}

void StreamRunner::enqueue(InputView input, const PerOutput<OutputView>& results,
                           cudaStream_t stream) {
  const DeviceGuard guard(device_);
  check_reachable(input.data, "spectra");
  for (const OutputView& result : results) check_reachable(result.data, "results");
  const bool capturing = is_capturing(stream);
  const std::lock_guard lock(mutex_);
  captured_ = captured_ || capturing;

  // There is one workspace, so the GPU runs calls that write to it in order, whatever their
  // streams. In a graph the event has to be marked as one that outlives the capture.
  const bool ordered = chain_.writes_workspace(tables_->host());
  if (ordered) {
    SPECTRAD_CHECK(cudaStreamWaitEvent(stream, workspace_free_.get(),
                                       capturing ? cudaEventWaitExternal : cudaEventWaitDefault));
  }
  chain_.enqueue(workspace_, *tables_, input, results, stream);
  if (ordered) {
    SPECTRAD_CHECK(
        cudaEventRecordWithFlags(workspace_free_.get(), stream,
                                 capturing ? cudaEventRecordExternal : cudaEventRecordDefault));
  }
}

void StreamRunner::retune(const std::shared_ptr<const Tables>& tables) {
  const DeviceGuard guard(device_);
  auto fresh = std::make_unique<DeviceTables>(chain_.layout());
  fresh->load(tables, upload_stream_.get());

  std::unique_lock lock(mutex_);
  captured_tables_.reserve(captured_tables_.size() + 1);
  std::unique_ptr<DeviceTables> old = std::exchange(tables_, std::move(fresh));
  if (std::exchange(captured_, false)) captured_tables_.push_back(std::move(old));
  lock.unlock();
  // Kernels on any stream may still be reading the old tables.
  if (old) SPECTRAD_CHECK(cudaDeviceSynchronize());
}

}  // namespace spectrad::cuda
