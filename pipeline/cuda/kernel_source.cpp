#include "pipeline/cuda/kernel_source.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace spectrad::cuda {
namespace {

class Source {
 public:
  template <class... Args>
  void line(fmt::string_view format, const Args&... args) {
    text += fmt::format(format, args...) + '\n';
  }

  void include(const char* file) { line("#include \"pipeline/cuda/kernel/{}\"", file); }

  template <class Value>
  void constant(const char* name, const Value& value) {
    line("{} constexpr auto {} = {};", is_in_struct ? "static" : "inline", name, value);
  }

  template <class Enum>
  void constant(const char* name, const char* type, Enum value) {
    constant(name, fmt::format("{}({})", type, static_cast<int>(value)));
  }

  std::string text;
  bool is_in_struct = false;
};

void write_samples(Source& source, const KernelPlan& plan) {
  const FrameShape& frame = plan.frame;
  const FormatTraits format = traits_of(frame.format);
  source.constant("kBits", format.bits);
  source.constant("kCodeBits", std::min(frame.code_bits(), 32));
  source.constant("kShift", frame.shift);
  source.constant("kFloat", format.number == FormatTraits::kFloat);
  source.constant("kSigned", format.number == FormatTraits::kSigned);
  source.constant("kCentred", format.number == FormatTraits::kCentred);
  source.constant("kBigEndian", format.big_endian);
  source.constant("kSharesLowBits", frame.format == SampleFormat::mono12packed);
  source.constant("kComponents", format.components);
  source.constant("kGroup", format.group);
  source.constant("kSwapsIq", frame.swap_iq);

  source.constant("kSamples", frame.kept_samples());
  source.constant("kChannels", frame.kept_channels());
  source.constant("kFirstChannel", frame.channel.value_or(0));
  source.constant("kStart", frame.start_of(0));
  source.constant("kStep", frame.sample_step());
  source.constant("kChannelStep", frame.channel_step());
}

void write_segments(Source& source, const KernelPlan& plan) {
  source.constant("kSegmented", plan.segmented);
  source.constant("kHop", plan.hop);
  source.constant("kTaps", plan.taps);
  source.constant("kGrain", plan.grain());
  source.constant("kLead", plan.lead);
  source.constant("kHistoryLines", plan.history_lines);
}

void write_load(Source& source, const KernelPlan& plan) {
  const bool copies = plan.reading.access == Access::copied;
  source.constant("kRoute", "Route", plan.route);
  source.constant("kAccess", "Access", plan.reading.access);
  source.constant("kRun", plan.reading.run);
  source.constant("kTurns", plan.turns);
  source.constant("kAlignment", plan.reading.alignment(plan.frame));
  source.constant("kCopyAt", plan.copy_at);
  source.constant("kCopyBytes", copies ? copyable_bytes(plan.frame) : 0);
  source.constant("kMeanAccess", "Access", plan.mean_reading.access);
  source.constant("kMeanRun", plan.mean_reading.run);

  source.constant("kSubtractsCurve", plan.background == Background::curve ||
                                         plan.background == Background::frame_mean);
  source.constant("kSubtractsLineMean", plan.background == Background::line_mean);
  source.constant("kBackgroundPitch", background_pitch(plan.frame));
  source.constant("kInterpolation", "Interpolation", plan.interpolation);
  source.constant("kFractionBits", plan.fraction_bits);
  source.constant("kResampled", plan.resampled);
  source.constant("kRealWeights", plan.has_real_weights());
}

void write_transform(Source& source, const KernelPlan& plan) {
  source.constant("kFused", plan.fused);
  source.constant("kHalfPrecision", plan.half_precision);
  source.constant("kFftSize", plan.fft_size);
  source.constant("kComplex", plan.complex);
  source.constant("kMirrored", plan.mirrored);
  source.constant("kPoints", plan.fft.points);
  source.constant("kThreads", plan.fft.threads);
  source.constant("kHeld", plan.held());
  source.constant("kSecondSize", plan.fft.second_size);
  source.constant("kGroupsInBlock", plan.fft.groups_in_block());
  source.constant("kTileStride", plan.tile_stride);

  source.constant("kBlocksPerSm", plan.warps * 32 / plan.block_threads());
  source.constant("kLoops", plan.resident || plan.summed >= 0);
  source.constant("kPrefetches", plan.prefetches);
  source.constant("kKeepsTwiddles", plan.keeps_twiddles);
  source.constant("kKeptWeights", plan.kept_weights);
  source.constant("kEarlyPositions", plan.early_positions);
}

const char* type_of(const Store& store) {
  if (store.holds_moments) return "Moments";
  switch (store.output.type) {
    case ValueType::u8: return "std::uint8_t";
    case ValueType::u16: return "std::uint16_t";
    case ValueType::c64: return "Complex";
    default: return "float";
  }
}

void write_stores(Source& source, const KernelPlan& plan) {
  source.constant("kStores", plan.stores.size());
  source.constant("kSummed", plan.summed);
  source.line("template <int> struct Store;");
  source.is_in_struct = true;
  for (int i = 0; i < plan.stores.size(); ++i) {
    const Store& store = plan.stores[i];
    source.line("template <> struct Store<{}> {{", i);
    source.line("using Stored = {};", type_of(store));
    source.constant("kFirstBin", store.output.first_bin);
    source.constant("kBins", store.output.bins);
    source.constant("kValue", "ValueKind", store.output.value);
    source.constant("kDecibels", store.output.scale == Scale::db);
    source.constant("kHasLevels", store.has_levels);
    source.constant("kProjection", "Projection", store.projection);
    source.constant("kStatistic", "Statistic", store.statistic);
    source.constant("kTransposed", store.is_transposed);
    source.constant("kReorders", store.reorders);
    source.constant("kThroughTile", plan.through_tile[i]);
    source.line("}};");
  }
  source.is_in_struct = false;
}

/// A curve is followed by zeros, so that the code may index it by sample or by bin.
std::size_t room_for(const CodeParameter& parameter, const KernelPlan& plan) {
  return parameter.is_curve ? std::max(plan.taps * plan.frame.kept_samples(), plan.fft_size) : 1;
}

void write_code(Source& source, const KernelPlan& plan, const OwnCode& code) {
  std::string assignments;
  std::size_t offset = 0;
  source.include("own_names.cuh");
  source.line("namespace own {{");
  for (const CodeParameter& parameter : code.parameters) {
    const bool is_curve = parameter.is_curve;
    source.line("__shared__ {} {};", is_curve ? "spectrad::cuda::CurveParameter" : "float",
                parameter.name);
    assignments += fmt::format(is_curve ? "own::{} = {{values + {}}}; " : "own::{} = values[{}]; ",
                               parameter.name, offset);
    offset += room_for(parameter, plan);
  }
  // A missing return is only a warning, number 940. NVRTC 11 sees it wrongly in the kernel's own
  // templates, so it is an error in the user's code alone. The pragma has had two names.
  source.line("#pragma diag_error 940\n#pragma nv_diag_error 940");
  // With these directives, the compiler's messages give the user's own line numbers.
  std::string file = code.file;
  std::replace_if(
      file.begin(), file.end(), [](char c) { return c == '"' || c == '\\' || c < ' '; }, '?');
  source.line("#line 1 \"{}\"\n{}\n\n#line 1 \"the end of the code\"\n}}", file, code.text);
  source.line("#pragma diag_default 940\n#pragma nv_diag_default 940");
  source.line("namespace spectrad::cuda {{");
  source.constant("kHasCode", !code.text.empty());
  source.constant("kHasParameters", !code.parameters.empty());
  source.line("__forceinline__ void set_parameters(const float* values) {{ {}}}\n}}", assignments);
}

}  // namespace

std::string source_of(const KernelPlan& plan, const OwnCode& code) {
  Source source;
  source.include("arguments.hpp");
  source.line("namespace spectrad::cuda {{");
  write_samples(source, plan);
  write_segments(source, plan);
  write_load(source, plan);
  write_transform(source, plan);
  write_stores(source, plan);
  source.line("}}");
  write_code(source, plan, code);
  if (plan.background == Background::frame_mean) source.include("frame_means.cuh");
  if (plan.needs_line_means()) source.include("line_means.cuh");
  source.include(plan.fused ? "fused.cuh" : "around_cufft.cuh");
  return source.text;
}

std::vector<float> parameter_values(const KernelPlan& plan, const OwnCode& code) {
  std::vector<float> values;
  for (const CodeParameter& parameter : code.parameters) {
    const std::size_t end = values.size() + room_for(parameter, plan);
    values.insert(values.end(), parameter.values.begin(), parameter.values.end());
    values.resize(end);
  }
  return values;
}

int background_pitch(const FrameShape& frame) {
  return (frame.kept_values() + 31) / 32 * 32;
}

}  // namespace spectrad::cuda
