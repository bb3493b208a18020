#include "client/pipeline/embedded_pipeline.hpp"

#include <cstring>

#include "common/base/errors.hpp"
#include "config/changes.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/cuda_engine.hpp"
#endif

namespace spectrad {
namespace {

EngineOptions with_one_lane(EngineOptions options) {
  options.streams = 1;
  return options;
}

/// The caller's rows as a view, once they are known to be usable.
template <class Byte>
View<Byte> checked_view(const char* name, Byte* data, std::size_t pitch, std::size_t row_bytes,
                        std::size_t alignment) {
  const View<Byte> view{data, pitch == 0 ? row_bytes : pitch};
  if (data == nullptr) throw bad_call("{} is null", name);
  if (view.pitch < row_bytes) {
    throw bad_call("the pitch of {} is {} bytes, but a row has {}", name, pitch, row_bytes);
  }
  if (!view.aligned_to(alignment)) {
    throw bad_call("the address and the pitch of {} must be multiples of {}, the size of a value",
                   name, alignment);
  }
  return view;
}

}  // namespace

EmbeddedPipeline::EmbeddedPipeline(Settings settings)
    : settings_(std::move(settings)),
      engine_(make_engine(layout(), with_one_lane(settings_.engine))),
      spectra_(engine_->allocate(layout().frame.bytes())),
      results_(engine_->allocate(layout().result_bytes())),
      tables_(std::make_shared<const Tables>(layout(), settings_.tuning)) {
#if SPECTRAD_HAS_CUDA
  if (auto* const gpu = dynamic_cast<cuda::CudaEngine*>(engine_.get())) {
    runner_.emplace(gpu->device(), gpu->chain(), tables_);
  }
#endif
  // A blank frame loads the kernels, so that the first real one is as fast as the rest.
  std::memset(spectra(), 0, layout().frame.bytes());
  process();
  frames_ = 0;
}

std::optional<int> EmbeddedPipeline::device() const {
  if (engine_->kind() == EngineKind::cpu) return std::nullopt;
  return settings_.engine.device;
}

FrameHeader EmbeddedPipeline::process() {
  FrameHeader header;
  header.sequence = frames_++;
  header.generation = generation_;
  header.started_ns = monotonic_ns();
  const EngineTimes times = engine_->process(0, {tables_, spectra(), {results_.get()}});
  header.done_ns = monotonic_ns();
  describe_result(*engine_, layout(), *tables_, 0, times, header);
  return header;
}

void EmbeddedPipeline::enqueue(const void* spectra, std::size_t spectra_pitch, void* results,
                               std::size_t results_pitch, [[maybe_unused]] CUstream_st* stream) {
  const OutputShape& shape = layout().outputs.front();
  [[maybe_unused]] const InputView input =
      checked_view("spectra", static_cast<const std::byte*>(spectra), spectra_pitch,
                   layout().frame.line_bytes(), 1);
  [[maybe_unused]] const OutputView output =
      checked_view("results", static_cast<std::byte*>(results), results_pitch, shape.row_bytes(),
                   value_bytes(shape.type));
#if SPECTRAD_HAS_CUDA
  if (runner_) return runner_->enqueue(input, {output}, stream);
#endif
  throw bad_call("this pipeline runs on the CPU, so it cannot take a frame in GPU memory");
}

void EmbeddedPipeline::retune(const Settings& next) {
  config::check_live_change(settings_, next);
  auto tables = std::make_shared<const Tables>(next.layout, next.tuning);
#if SPECTRAD_HAS_CUDA
  if (runner_) runner_->retune(tables);
#endif
  tables_ = std::move(tables);
  ++generation_;
}

}  // namespace spectrad
