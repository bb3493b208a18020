// The pipeline library as the Python package calls it, through ctypes. A released package may load
// a later library, so these functions keep their names and arguments.
//
// One that can fail returns null, or a Failure that the caller frees. None changes the calling
// thread's current GPU.
#include <nlohmann/json.hpp>

#include "client/pipeline/embedded_pipeline.hpp"
#include "common/base/errors.hpp"
#include "offline/files/arrays.hpp"

namespace spectrad {
namespace {

/// Runs `action`, after which the thread has the current GPU that it had before.
template <class Action>
void keeping_current_gpu([[maybe_unused]] bool uses_gpu, Action action) {
#if SPECTRAD_HAS_CUDA
  // Merely asking would start CUDA, which a process that forks later cannot afford.
  std::optional<cuda::DeviceGuard> guard;
  if (uses_gpu) guard.emplace();
#endif
  action();
}

nlohmann::json describe_array(const NpyArray& array) {
  return {{"dtype", array.dtype}, {"shape", array.shape}};
}

std::string describe_pipeline(const EmbeddedPipeline& pipeline) {
  const Layout& layout = pipeline.layout();
  return nlohmann::json{
      {"engine", pipeline.engine().description()},
      {"device", pipeline.device() ? nlohmann::json(*pipeline.device()) : nullptr},
      {"spectra", describe_array(spectra_array(layout.frame))},
      {"result", describe_array(magnitudes_array(layout.result_extents(), layout.outputs[0].type))}}
      .dump();
}

}  // namespace

struct Failure {
  int cause;
  std::string message;

  template <class Action>
  static Failure* of(Action action) {
    try {
      action();
      return nullptr;
    } catch (const std::exception& error) {
      return new Failure{exit_code(error), error.what()};
    }
  }
};

struct PipelineHandle : EmbeddedPipeline {
  using EmbeddedPipeline::EmbeddedPipeline;
  const std::string description = describe_pipeline(*this);
};

extern "C" {

/// A value of spectrad::Cause.
int spectrad_failure_cause(const Failure* failure) {
  return failure->cause;
}

const char* spectrad_failure_message(const Failure* failure) {
  return failure->message.c_str();
}

void spectrad_failure_free(Failure* failure) {
  delete failure;
}

Failure* spectrad_pipeline_create(const char* yaml, std::size_t bytes, PipelineHandle** pipeline) {
  return Failure::of([&] {
    Settings settings = parse_settings({yaml, bytes});
    keeping_current_gpu(settings.engine.backend != Backend::cpu,
                        [&] { *pipeline = new PipelineHandle(std::move(settings)); });
  });
}

void spectrad_pipeline_free(PipelineHandle* pipeline) {
  delete pipeline;
}

/// JSON that gives the engine, the GPU, and the NumPy type and shape of each array.
const char* spectrad_pipeline_describe(const PipelineHandle* pipeline) {
  return pipeline->description.c_str();
}

void* spectrad_pipeline_spectra(const PipelineHandle* pipeline) {
  return pipeline->spectra();
}

const void* spectrad_pipeline_results(const PipelineHandle* pipeline) {
  return pipeline->results();
}

Failure* spectrad_pipeline_process(PipelineHandle* pipeline) {
  return Failure::of(
      [&] { keeping_current_gpu(pipeline->device().has_value(), [&] { pipeline->process(); }); });
}

Failure* spectrad_pipeline_enqueue(PipelineHandle* pipeline, const void* spectra,
                                   std::size_t spectra_pitch, void* results,
                                   std::size_t results_pitch, CUstream_st* stream) {
  return Failure::of(
      [&] { pipeline->enqueue(spectra, spectra_pitch, results, results_pitch, stream); });
}

Failure* spectrad_pipeline_retune(PipelineHandle* pipeline, const char* yaml, std::size_t bytes) {
  return Failure::of([&] { pipeline->retune(parse_settings({yaml, bytes})); });
}

}  // extern "C"
}  // namespace spectrad
