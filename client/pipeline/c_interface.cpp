// The pipeline library as the Python package calls it, through ctypes. The package and the library
// must be of the same version.
//
// A function that can fail returns null, or a Failure that the caller frees. None changes the
// calling thread's current GPU.
#include <cstring>
#include <nlohmann/json.hpp>

#include "client/pipeline/embedded_pipeline.hpp"
#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "config/settings/draft.hpp"
#include "config/settings/sections.hpp"
#include "offline/files/npy_frames.hpp"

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
  nlohmann::json outputs = nlohmann::json::array();
  for (int i = 0; i < layout.output_count(); ++i) {
    outputs.push_back(
        describe_array(result_array(layout.result_extents(i), layout.outputs[i].type)));
    outputs.back()["name"] = layout.outputs[i].name;
    outputs.back()["spans_frames"] = layout.spans_frames(i);
  }
  return nlohmann::json{
      {"engine", pipeline.engine().description()},
      {"device", pipeline.device() ? nlohmann::json(*pipeline.device()) : nlohmann::json()},
      {"spectra", describe_array(spectra_array(layout.frame))},
      {"outputs", outputs}}
      .dump();
}

void copy_rows(InputView from, OutputView to, int rows, std::size_t row_bytes) {
  for (int row = 0; row < rows; ++row) std::memcpy(to.row(row), from.row(row), row_bytes);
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

/// A caller's settings.
struct SettingsText {
  const char* yaml;
  std::size_t bytes;
  const char* folder;  ///< Relative paths start here.
  const char* frame;   ///< A YAML map, which supplies the keys that the section `frame` leaves out.

  config::Draft draft() const {
    if (bytes > config::kMaxSettingsBytes) {
      throw bad_settings("the settings have {} bytes; the limit is {}", bytes,
                         config::kMaxSettingsBytes);
    }
    return config::Draft{config::parse_document({yaml, bytes}, "settings"), folder}.with({});
  }

  Settings read() const {
    config::Draft filled = draft();
    const config::Node section = filled.document["frame"];
    if (section.kind == config::Node::Kind::map || section.kind == config::Node::Kind::empty) {
      for (const config::Node& key : config::parse_value("frame", frame).children) {
        if (section[key.name].kind != config::Node::Kind::empty) continue;
        config::apply_override(filled.document, fmt::format("frame.{}={}", key.name, key.text));
        filled.document.find("frame")->find(key.name)->origin = "the first array";
      }
    }
    return filled.read(config::KnownCurves());
  }
};

/// What the section `frame` says, with the defaults for what it leaves out.
struct FrameSection {
  bool has_lines;
  bool has_samples;
  bool has_format;
  const char* format;
  int lines;
  int samples;
  int channels;
  std::size_t line_padding;   ///< The bytes of a line's header and footer.
  std::size_t frame_padding;  ///< Those of a frame's.
};

/// One frame's arguments. They lie in one block, which ctypes passes far faster than several.
struct Call {
  struct Rows {
    void* data;  ///< Null for an output that is not wanted.
    std::size_t pitch;
  };

  std::size_t written;  ///< The answer: a bit for each output that gets a result.
  CUstream_st* stream;
  Rows spectra;
  Rows results[kMaxOutputs];  ///< Only as many are read as there are outputs.

  PerOutput<OutputView> result_views(const EmbeddedPipeline& pipeline) const {
    PerOutput<OutputView> views(pipeline.layout().output_count());
    for (int i = 0; i < views.size(); ++i) {
      if (results[i].data != nullptr)
        views[i] = pipeline.result_view(i, results[i].data, results[i].pitch);
    }
    return views;
  }
};

struct PipelineHandle : EmbeddedPipeline {
  using EmbeddedPipeline::EmbeddedPipeline;
  const std::string description = describe_pipeline(*this);
  std::string warnings_text;
};

extern "C" {

const char* spectrad_pipeline_version() {
  return SPECTRAD_VERSION;
}

/// Returns a value of spectrad::Cause.
int spectrad_failure_cause(const Failure* failure) {
  return failure->cause;
}

const char* spectrad_failure_message(const Failure* failure) {
  return failure->message.c_str();
}

void spectrad_failure_free(Failure* failure) {
  delete failure;
}

/// Whether a key, such as pipeline.window.file, can name a file that a step reads.
bool spectrad_pipeline_takes_file(const char* key) {
  const auto rows = config::rows_along(key);
  return rows.size() == config::split_key(key).size() &&
         config::form_of(*rows.back().second, config::KeyForm::Kind::file) != nullptr;
}

/// Checks no rule between keys, so it succeeds where the defaults would not suit the other keys.
Failure* spectrad_pipeline_read_frame(const SettingsText* text, FrameSection* found) {
  return Failure::of([&] {
    config::Draft draft = text->draft();
    config::SettingContext context{config::settings_table()};
    const config::Setting section = config::Setting(draft.document, context)["frame"];
    found->has_lines = section["lines"].given();
    found->has_samples = section["samples"].given();
    found->has_format = section["format"].given();
    FrameShape frame;
    section.fill(frame);
    found->format = name_of(kSampleFormats, frame.format);
    found->lines = frame.lines;
    found->samples = frame.samples;
    found->channels = frame.channels;
    found->line_padding = frame.line_bytes() - frame.sample_bytes();
    found->frame_padding = frame.bytes() - frame.line_bytes() * frame.lines;
  });
}

Failure* spectrad_pipeline_create(const SettingsText* text, PipelineHandle** pipeline) {
  return Failure::of([&] {
    Settings settings = text->read();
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

/// Processes a frame in host memory. Calls must come one at a time.
Failure* spectrad_pipeline_process(PipelineHandle* pipeline, Call* call) {
  return Failure::of([&] {
    const Layout& layout = pipeline->layout();
    const PerOutput<OutputView> results = call->result_views(*pipeline);
    // A background may come from lines that are not kept.
    const int to_line_0 = -layout.frame.first_line();
    copy_rows(pipeline->input_view(call->spectra.data, call->spectra.pitch).moved_by(to_line_0),
              layout.frame.kept_lines_of(pipeline->spectra()).moved_by(to_line_0),
              layout.frame.lines, layout.frame.line_bytes());
    OutputSet outputs = wanted_in(results);
    keeping_current_gpu(pipeline->device().has_value(), [&] { pipeline->process(outputs); });
    for (int i = 0; i < results.size(); ++i) {
      outputs[i] = pipeline->header(i).has_value();
      if (!outputs[i]) continue;
      copy_rows({pipeline->results(i), layout.row_bytes(i)}, results[i], pipeline->header(i)->rows,
                layout.row_bytes(i));
    }
    call->written = outputs.to_ulong();
  });
}

/// Enqueues a frame in GPU memory.
Failure* spectrad_pipeline_enqueue(PipelineHandle* pipeline, Call* call) {
  return Failure::of([&] {
    const InputView input = pipeline->input_view(call->spectra.data, call->spectra.pitch);
    call->written =
        pipeline->enqueue(input, call->result_views(*pipeline), call->stream).to_ulong();
  });
}

void spectrad_pipeline_set_frame_number(PipelineHandle* pipeline, std::uint64_t number) {
  pipeline->set_frame_number(number);
}

Failure* spectrad_pipeline_retune(PipelineHandle* pipeline, const SettingsText* text) {
  return Failure::of([&] { pipeline->retune(text->read()); });
}

/// Returns a line for each warning about the settings. The text is valid until the next call.
const char* spectrad_pipeline_warnings(PipelineHandle* pipeline) {
  pipeline->warnings_text = fmt::format("{}", fmt::join(pipeline->warnings(), "\n"));
  return pipeline->warnings_text.c_str();
}

}  // extern "C"
}  // namespace spectrad
