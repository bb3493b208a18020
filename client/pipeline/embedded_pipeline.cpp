#include "client/pipeline/embedded_pipeline.hpp"

#include <algorithm>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "config/settings/changes.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/cuda_engine.hpp"
#endif

namespace spectrad {
namespace {

/// No frame is marked as lone here, so the choices that are made for such frames are left out.
EngineOptions with_one_lane(EngineOptions options) {
  options.streams = 1;
  options.slices = std::max(options.slices, 1);
  if (options.waiting == Waiting::automatic) options.waiting = Waiting::sleep;
  return options;
}

/// The caller's rows as a view, once they are known to be usable.
template <class Byte>
View<Byte> checked_view(const char* name, Byte* data, std::size_t pitch, std::size_t row_bytes,
                        std::size_t alignment) {
  const View<Byte> view{data, pitch == 0 ? row_bytes : pitch};
  if (data == nullptr) throw bad_call("{} is null", name);
  if (pitch > View<Byte>::kMaxPitch)
    throw bad_call("the pitch of {} is {} bytes; the limit is 4 GiB", name, pitch);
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
      tables_(prepare_tables(*engine_, layout(), settings_.tuning)),
      planner_(layout()) {
  // A blank frame loads the kernels, so that the first real one is as fast as the rest.
  std::memset(spectra(), 0, layout().frame.bytes());
  Job warm_up{tables_, spectra(), {}};
  for (int output = 0; output < layout().output_count(); ++output) {
    const bool used = layout().outputs[output].used;
    results_.push_back(engine_->allocate(used ? layout().result_bytes(output) : 1));
    if (!used) warm_up.plan.outputs[output] = OutputPlan::nothing();
    warm_up.results.push_back(used ? results_.back().get() : nullptr);
  }
  engine_->process(0, warm_up);
#if SPECTRAD_HAS_CUDA
  if (auto* const gpu = dynamic_cast<cuda::CudaEngine*>(engine_.get())) {
    try {
      runner_.emplace(gpu->device(), gpu->chain(), tables_);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch)
      // A program that only calls process() does not need it, and enqueue() says what happened.
    }
  }
#endif
}

std::optional<int> EmbeddedPipeline::device() const {
  if (engine_->kind() == EngineKind::cpu) return std::nullopt;
  return settings_.engine.device;
}

int EmbeddedPipeline::index_of(const std::string& output) const {
  if (const auto index = layout().find_output(output)) return *index;
  throw bad_call("the settings have no output named {}", in_quotes(output));
}

InputView EmbeddedPipeline::input_view(const void* spectra, std::size_t pitch) const {
  const InputView frame = checked_view("spectra", static_cast<const std::byte*>(spectra), pitch,
                                       layout().frame.line_bytes(), 1);
  return layout().frame.kept_lines_of(frame.data, frame.pitch);
}

OutputView EmbeddedPipeline::result_view(int output, void* results, std::size_t pitch) const {
  return checked_view("results", static_cast<std::byte*>(results), pitch,
                      layout().row_bytes(output), value_bytes(layout().outputs[output].type));
}

FramePlan EmbeddedPipeline::plan_next(OutputSet wanted) {
  next_.offset = tables_->scan_offset();
  const FramePlan plan = planner_.plan(next_, wanted);
  ++next_.number;
  return plan;
}

void EmbeddedPipeline::run(Job& job, FrameHeader& frame) {
  for (int output = 0; output < layout().output_count(); ++output) {
    job.results.push_back(job.plan.gives_result(layout(), output) ? results_[output].get()
                                                                  : nullptr);
  }
  describe_run(*engine_, engine_->process(0, job), job.plan, frame);
}

void EmbeddedPipeline::describe_results(const Job& job, const FrameHeader& frame) {
  for (int output = 0; output < layout().output_count(); ++output) {
    headers_[output] = result_headers_.next(layout(), *job.tables, job.plan, output, frame);
  }
}

FrameHeader EmbeddedPipeline::process(OutputSet wanted) {
  std::unique_lock lock(mutex_);
  FrameHeader frame;
  frame.sequence = next_.number;
  frame.generation = next_.generation;
  Job job{tables_, spectra(), {}, plan_next(wanted)};
  if (!layout().keeps_state()) lock.unlock();
  frame.started_ns = monotonic_ns();
  run(job, frame);
  frame.done_ns = monotonic_ns();
  describe_results(job, frame);
  return frame;
}

void EmbeddedPipeline::flush_pictures() {
  const std::lock_guard lock(mutex_);
  FrameHeader frame;
  Job job{tables_, nullptr, {}, planner_.finish()};
  run(job, frame);
  describe_results(job, frame);
}

OutputSet EmbeddedPipeline::enqueue([[maybe_unused]] InputView input,
                                    [[maybe_unused]] PerOutput<OutputView> results,
                                    [[maybe_unused]] CUstream_st* stream) {
#if SPECTRAD_HAS_CUDA
  if (runner_) {
    const cuda::DeviceGuard guard(runner_->device());
    runner_->check(input, results, stream);
    OutputSet outputs = wanted_in(results);

    const std::lock_guard lock(mutex_);
    const FramePlan plan = plan_next(outputs);
    for (int i = 0; i < results.size(); ++i) {
      outputs[i] = plan.gives_result(layout(), i);
      if (!outputs[i]) results[i] = {};
    }
    runner_->enqueue(plan, input, results, stream);
    return outputs;
  }
#endif
  if (device()) throw unavailable("the GPU had no memory left for the scratch space of enqueue()");
  throw bad_call("this pipeline runs on the CPU, so it cannot take a frame in GPU memory");
}

void EmbeddedPipeline::set_frame_number(std::uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (number < next_.number) ++next_.sender;
  next_.number = number;
}

void EmbeddedPipeline::retune(const Settings& next) {
  config::check_live_change(settings_, next);
#if SPECTRAD_HAS_CUDA
  std::optional<cuda::DeviceGuard> guard;
  if (device()) guard.emplace();
#endif
  // This may compile, so other threads go on with the old tables meanwhile.
  auto tables = prepare_tables(*engine_, layout(), next.tuning);
#if SPECTRAD_HAS_CUDA
  // It is made before the lock is taken, and goes after that is released: both may wait.
  std::optional<cuda::StreamRunner::Retuning> retuning;
  if (runner_) retuning.emplace(*runner_, tables);
#endif
  const std::lock_guard lock(mutex_);
#if SPECTRAD_HAS_CUDA
  if (retuning) retuning->apply();
#endif
  tables_ = std::move(tables);
  warnings_ = next.warnings;
  ++next_.generation;
}

std::vector<std::string> EmbeddedPipeline::warnings() const {
  const std::lock_guard lock(mutex_);
  return warnings_;
}

}  // namespace spectrad
