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
      workspace_(chain.make_workspace(0, chain.layout().frame.kept_lines())),
      aligned_input_(
          allocate_device(chain.layout().frame.lines * chain.layout().frame.line_bytes())),
      tables_(std::make_unique<DeviceTables>(chain.layout())) {
  Retuning(*this, tables).apply();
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
  if (attributes.type == cudaMemoryTypeHost && attributes.devicePointer != memory) {
    throw bad_call("{} is registered host memory; pass its device address, which differs", name);
  }
  if (attributes.type == cudaMemoryTypeDevice && attributes.device != device_.index) {
    throw bad_call("{} is on GPU {}, but pipeline.device is {}", name, attributes.device,
                   device_.index);
  }
}

void StreamRunner::check(InputView input, const PerOutput<OutputView>& results,
                         cudaStream_t stream) const {
  check_reachable(input.data, "spectra");
  for (const OutputView& result : results) {
    if (result.data != nullptr) check_reachable(result.data, "results");
  }
  if (chain_.layout().depends_on_frame_number() && is_capturing(stream)) {
    throw bad_call(
        "a CUDA graph cannot capture this pipeline: with scan.bidirectional, overlapping segments, "
        "combined repeats "
        "or an en-face picture, its work depends on the frame's number");
  }
}

void StreamRunner::enqueue(const FramePlan& plan, InputView input,
                           const PerOutput<OutputView>& results, cudaStream_t stream) {
  const bool capturing = is_capturing(stream);
  enqueued_ = true;
  captured_ = captured_ || capturing;

  // There is one workspace, so the GPU runs calls that write to it in order, whatever their
  // streams. In a graph the event has to be marked as one that outlives the capture.
  const bool realigns = !input.aligned_to(tables_->input_alignment());
  const bool ordered = realigns || chain_.writes_workspace(*tables_);
  if (ordered) {
    SPECTRAD_CHECK(cudaStreamWaitEvent(stream, workspace_free_.get(),
                                       capturing ? cudaEventWaitExternal : cudaEventWaitDefault));
  }
  if (realigns) {
    const FrameShape& frame = chain_.layout().frame;
    const IndexRange lines = tables_->host().lines_read();
    const int before = frame.first_line() - lines.first;
    SPECTRAD_CHECK(cudaMemcpy2DAsync(aligned_input_.get(), frame.line_bytes(),
                                     input.moved_by(-before).data, input.pitch, frame.line_bytes(),
                                     lines.size(), cudaMemcpyDefault, stream));
    input = InputView{aligned_input_.get(), frame.line_bytes()}.from_row(before);
  }
  chain_.enqueue(workspace_, *tables_, plan, input, results, stream);
  if (ordered) {
    SPECTRAD_CHECK(
        cudaEventRecordWithFlags(workspace_free_.get(), stream,
                                 capturing ? cudaEventRecordExternal : cudaEventRecordDefault));
  }
}

StreamRunner::Retuning::Retuning(StreamRunner& runner, const std::shared_ptr<const Tables>& tables)
    : runner_(runner), lock_(runner.retuning_), guard_(runner.device_) {
  if (!runner.spare_tables_)
    runner.spare_tables_ = std::make_unique<DeviceTables>(runner.chain_.layout());
  runner.chain_.load(*runner.spare_tables_, tables, runner.upload_stream_.get());
}

void StreamRunner::Retuning::apply() {
  if (runner_.captured_) runner_.captured_tables_.push_back(std::move(runner_.tables_));
  runner_.tables_.swap(runner_.spare_tables_);
  runner_.captured_ = false;
  must_wait_ = std::exchange(runner_.enqueued_, false) && runner_.spare_tables_;
}

StreamRunner::Retuning::~Retuning() {
  // Kernels on any stream may still be reading what the next retuning will overwrite.
  if (must_wait_) cudaDeviceSynchronize();
}

}  // namespace spectrad::cuda
