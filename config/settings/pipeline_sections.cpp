// The settings that decide the results. The steps add their own rows to these sections.
#include <algorithm>
#include <cctype>
#include <numeric>

#include "common/base/text.hpp"
#include "config/settings/named_curves.hpp"
#include "config/settings/sections.hpp"
#include "pipeline/fused_limits.hpp"

namespace spectrad::config {
namespace {

std::vector<Key> engine_keys() {
  return {
      {"backend", one_of(kBackends), "auto", &EngineOptions::backend,
       "`cuda` never falls back. `auto` takes the CPU, with a warning, where no GPU can be used. "
       "`cpu` uses none of `device`, `engine`, `memory`, `streams` and `slices`, but they must "
       "still be valid."},
      {"device", a_whole_number(0, 255), "0", &EngineOptions::device,
       "Which GPU, counted as CUDA does."},
      {"engine", one_of(kGpuEngines), "auto", &EngineOptions::engine,
       "`fused` takes FFT sizes that are multiples of 64 from 128 to 4096, and 8192, and `cufft` "
       "any. `auto` "
       "is fused wherever it can be, and otherwise the log says what would be. At 8192 it needs 67 "
       "KiB of shared memory, which a Xavier has and a Turing GPU has not."},
      {"memory", one_of(kMemoryModes), "auto", &EngineOptions::memory,
       "`pinned` copies each frame to the GPU and back. `mapped` lets the kernel work in host "
       "memory. `managed` leaves the moving to CUDA, and does not go with `shm:`. `auto` is "
       "`mapped` on an integrated GPU such as a Jetson's, and where the fused engine has at most 1 "
       "MiB of lines and results a frame and `slices` asks for no parts. Otherwise it is "
       "`pinned`."},
      {"slots",
       a_whole_number(2, 1'000'000),
       kNoDefault,
       {},
       "Frames in the input pool. The default is 32 for frames of up to 256 KiB, 12 up to 8 MiB, "
       "and 8 beyond."},
      {"streams",
       a_whole_number(1, 16),
       kNoDefault,
       {},
       "Frames on the GPU at once. Three let upload, compute and download overlap, and more keep "
       "the bus busy while threads wake. The default is 6 for frames of up to 8 MiB and 3 beyond, "
       "but no more than `slots`."},
      {"slices", the_word("auto") | a_whole_number(1, 8), "auto", &EngineOptions::slices,
       "With `pinned` memory, the parts of one frame whose copies overlap. It shortens a large "
       "frame's latency, and lengthens a small one's. `auto` makes three parts, or four with "
       "`wait: spin`, of a frame that finds no other in flight, if the fused engine has 4 MiB or "
       "more of lines and results for it. Frames stay whole where a step needs other lines: "
       "`frame_mean`, `fixed_pattern`, segments, a scan order, several channels, or an output that "
       "combines."},
      {"threads", a_whole_number(0, 1024), "0", &EngineOptions::threads,
       "Threads of the CPU engine. 0 is one for each core that the process may use."},
  };
}

/// The defaults for pipeline.streams and pipeline.slots.
struct Overlap {
  int lanes;
  int slots;
};

/// The smaller a frame, the more of them it takes to keep the bus busy while threads wake, and the
/// less memory that costs.
Overlap default_overlap(const FrameShape& frame) {
  if (frame.bytes() <= 256 << 10) return {6, 32};
  if (frame.bytes() <= 8 << 20) return {6, 12};
  return {3, 8};
}

void read_engine(const Setting& pipeline, PipelineSettings& settings) {
  pipeline.fill(settings);
  pipeline.fill(settings.engine);
  const Overlap overlap = default_overlap(settings.layout.frame);
  read_into(pipeline["slots"].derived(std::to_string(overlap.slots)), settings.slots);
  const int lanes = std::min(overlap.lanes, settings.slots);
  read_into(pipeline["streams"].derived(std::to_string(lanes)), settings.engine.streams);
  settings.engine.has_code = !settings.tuning.code.text.empty();
  if (settings.engine.has_code && settings.engine.backend == Backend::cpu) {
    pipeline["code"].refuse("it needs a GPU, but pipeline.backend is cpu");
  }
  const int fft_size = settings.layout.fft_size;
  if (settings.engine.engine == GpuEngine::fused && !fused_engine_handles(fft_size)) {
    pipeline["engine"].refuse(fmt::format(
        "fused takes an FFT size that is {}, not {}; pad with pipeline.fft_size, or use auto",
        kFusedSizesText, fft_size));
  }
}

void check_precision(const Setting& precision, const PipelineSettings& settings) {
  if (!settings.layout.half_precision) return;
  if (settings.engine.backend == Backend::cpu || settings.engine.engine == GpuEngine::cufft) {
    precision.warn("half has no effect, since only the fused engine has it");
  } else if (!fused_engine_handles(settings.layout.fft_size)) {
    precision.warn("half has no effect, since this FFT size is not fused");
  } else if (const char* why = why_not_half(settings.layout, settings.tuning.code)) {
    precision.warn(fmt::format("half has no effect, since {}", why));
  } else if (settings.tuning.background == Background::none) {
    precision.warn(
        "half rounds to a thousandth of the whole signal, so with no pipeline.background the "
        "samples' offset raises the noise in every bin");
  }
}

/// An offset of more than a volume only renumbers the volumes.
ControlHint hint_at_offset(const HintInput& job) {
  const ScanShape& scan = job.layout.scan;
  const double frames = 1.0 * scan.repeats * std::max(scan.places, 1);
  return {scan.groups_frames() || scan.bidirectional, -frames, frames};
}

std::vector<Key> scan_keys() {
  constexpr std::int64_t kMaxOffset = 1'000'000'000'000'000;
  return {
      {"repeats", a_whole_number(1, 10'000), "1", &ScanShape::repeats,
       "Frames that are taken at each place."},
      {"min_repeats", the_word("all") | a_whole_number(1, 10'000), "all", &ScanShape::min_repeats,
       "A place that has so many of its frames still gives its `repeats: mean`."},
      {"places", a_whole_number(0, 1'000'000), "0", &ScanShape::places,
       "Places in a volume. With 0 there are no volumes."},
      {"offset", a_whole_number(-kMaxOffset, kMaxOffset), "0", &Tuning::scan_offset,
       "It is added to each frame's number, to line the count up with the scanner.", When::live,
       hint_at_offset},
  };
}

constexpr std::size_t kMaxNameLength = 32;

/// A name has to fit in a key of --set, a URL and a log line as it is.
bool is_valid_name(const std::string& name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  return !name.empty() && name.size() <= kMaxNameLength &&
         std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::all_of(name.begin(), name.end(), is_plain);
}

/// The names are sorted, so that an output keeps its index when a reloaded file lists it elsewhere.
std::vector<std::string> read_output_names(const Setting& outputs) {
  const std::vector<Setting> entries = outputs.named_entries();
  if (entries.size() >= kMaxOutputs) {
    outputs.refuse(fmt::format("there are {}; the limit is {}", entries.size(), kMaxOutputs - 1));
  }
  std::vector<std::string> names{kDefaultOutput};
  for (const Setting& entry : entries) {
    const std::string& name = names.emplace_back(entry.node().name);
    if (name == kDefaultOutput)
      entry.refuse("this is the name of the section `output`; choose another");
    if (!is_valid_name(name)) {
      entry.refuse(fmt::format("a name is a letter, then letters, digits, _ or -, up to {} in all",
                               kMaxNameLength));
    }
  }
  std::sort(names.begin() + 1, names.end());
  return names;
}

Setting section_of_output(const Setting& root, const std::string& name) {
  return name == kDefaultOutput ? root["output"] : root["outputs"][name];
}

void check_result_size(const Setting& root, const Layout& layout, int output) {
  if (layout.result_bytes(output) <= kMaxFrameBytes) return;
  const OutputShape& shape = layout.outputs[output];
  root["frame"]["lines"].refuse(
      fmt::format("with {} and {}.type, a result of {}",
                  layout.has_picture(output) ? "scan.places" : key_of_output(shape.name) + ".bins",
                  key_of_output(shape.name), past_limit(layout.result_extents(output))));
}

void check_min_repeats(const Setting& setting, Layout& layout) {
  ScanShape& scan = layout.scan;
  if (scan.min_repeats > scan.repeats) {
    setting.expected(fmt::format("all, or from 1 to scan.repeats ({})", scan.repeats));
  }
  if (scan.min_repeats == scan.repeats) scan.min_repeats = 0;
  const auto is_mean = [](const OutputShape& shape) { return shape.repeats == Repeats::mean; };
  if (scan.min_repeats > 0 && std::none_of(layout.outputs.begin(), layout.outputs.end(), is_mean)) {
    setting.refuse(
        "it is for the mean of a place, but neither output.repeats nor that of any "
        "other output is mean");
  }
}

/// Where the lines of a frame are ours to choose, they are made a whole number of hops.
void fit_lines_to_hop(const Setting& root, FrameShape& frame) {
  const auto hop = static_cast<int>(root["pipeline"]["hop"].integer());
  const int unit = hop / std::gcd(hop, frame.samples);
  if (hop == 0 || unit > frame.lines || frame.keep_lines) return;
  frame.lines -= frame.lines % unit;
  root["frame"]["lines"].rewrite(std::to_string(frame.lines));
}

Layout read_layout(const Setting& root, const std::optional<NamedArray>& file) {
  Layout layout;
  const auto read_steps = [&](const char* name, const Setting& section) {
    section.fill(layout);
    for (const Step& step : all_steps()) {
      if (step.section == name && step.read_shape != nullptr) step.read_shape(section, layout);
    }
  };
  const bool cuts_stream = file && file->info.is_stream() && !root["frame"]["lines"].given();
  layout.frame = read_frame(root["frame"], file);
  if (cuts_stream) fit_lines_to_hop(root, layout.frame);
  read_steps("pipeline", root["pipeline"]);
  root["scan"].fill(layout.scan);
  read_steps("scan", root["scan"]);
  layout.outputs.clear();
  for (const std::string& name : read_output_names(root["outputs"])) {
    const Setting section = section_of_output(root, name);
    layout.outputs.emplace_back().name = name;
    section.fill(layout.outputs.back());
    read_steps("output", section);
    check_result_size(root, layout, layout.output_count() - 1);
  }
  check_min_repeats(root["scan"]["min_repeats"], layout);
  layout.allows_fixed_pattern = allows_fixed_pattern(root["pipeline"], layout);
  return layout;
}

Tuning read_tuning(const Setting& root, const Layout& layout, const KnownCurves& known) {
  const CurveFilesOnDisk files;
  TuningInput input{layout, files, known};
  Tuning tuning;
  const auto read_steps = [&](const char* name, const Setting& section) {
    section.fill(tuning);
    for (const Step& step : all_steps()) {
      if (step.section == name && step.read_tuning != nullptr)
        step.read_tuning(section, input, tuning);
    }
  };
  read_steps("pipeline", root["pipeline"]);
  read_steps("scan", root["scan"]);
  tuning.outputs.clear();
  for (const OutputShape& shape : layout.outputs) {
    const Setting section = section_of_output(root, shape.name);
    input.output = &shape;
    section.fill(tuning.outputs.emplace_back());
    read_steps("output", section);
  }
  return tuning;
}

}  // namespace

std::vector<Key> pipeline_sections() {
  const KeyType output = a_section(with_keys_of_steps("output"));
  return {
      {"frame",
       a_section(frame_keys()),
       kNoDefault,
       {},
       "A frame as it comes in. A frame, and each result, may take up to 1 GiB. A .npy source "
       "gives `lines`, `samples` and `format` where they are left out.",
       When::reconfigure},
      {"pipeline",
       a_section(with_keys_of_steps("pipeline", engine_keys())),
       kNoDefault,
       {},
       "The engine, and the steps that all outputs share.",
       When::reconfigure},
      {"scan",
       a_section(with_keys_of_steps("scan", scan_keys())),
       kNoDefault,
       {},
       "How frames make up places and volumes.",
       When::reconfigure},
      {"output",
       output,
       kNoDefault,
       {},
       "What becomes of the FFT's bins, in the output named `default`.",
       When::reconfigure},
      {"outputs",
       a_map("a map from names to outputs", output),
       kNoDefault,
       {},
       "More outputs, each with a name and the keys of `output`. A name is a letter, then letters, "
       "digits, `_` or `-`, up to 32 in all, and not `default`.",
       When::reconfigure},
      {"axis",
       a_section(axis_keys()),
       kNoDefault,
       {},
       "How far apart bins, lines and places lie, for the live view, TIFF stacks and side files, "
       "such as `{span: 7.2, unit: mm}`. It changes no result.",
       When::reconfigure},
  };
}

void read_pipeline_sections(const Setting& root, const std::optional<NamedArray>& file,
                            const std::optional<KnownCurves>& curves, PipelineSettings& settings) {
  settings.lines_given = root["frame"]["lines"].given();
  settings.layout = read_layout(root, file);
  if (curves) settings.tuning = read_tuning(root, settings.layout, *curves);
  settings.axis = read_axis(root, settings.layout);
  read_engine(root["pipeline"], settings);
  if (curves) check_precision(root["pipeline"]["precision"], settings);
}

std::string key_of_output(const std::string& name) {
  return name == kDefaultOutput ? "output" : join_key("outputs", name);
}

}  // namespace spectrad::config
