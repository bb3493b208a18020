// The levels turn a linear value into the number that a result holds: reference, scale and type.
#include <cmath>
#include <numeric>

#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

/// What integer counts span if `range` is left out. Linear magnitudes have no natural range.
std::optional<std::array<double, 2>> natural_range(const OutputShape& shape,
                                                   const OutputTuning& tuning) {
  const Scale scale = tuning.scale;
  if (is_angle(shape.value)) return {{-kPi, kPi}};
  const bool is_ratio = shape.repeats == Repeats::decorrelation;
  if (scale == Scale::linear && is_ratio) return {{0, 1}};
  if (scale == Scale::db && (is_ratio || tuning.reference)) return {{-120, 0}};
  const bool is_integer = shape.type == ValueType::u8 || shape.type == ValueType::u16;
  if (scale == Scale::linear && is_integer) return std::nullopt;
  return OutputTuning().range;
}

std::array<double, 2> read_range(const Setting& setting, const OutputShape& shape,
                                 const OutputTuning& tuning) {
  if (!setting.given()) {
    const auto natural = natural_range(shape, tuning);
    if (!natural) {
      setting.refuse(
          "linear u8 or u16 output needs [low, high]: the magnitudes that become 0 and full scale");
    }
    const auto ends = setting.entries(2);
    for (const int end : {0, 1}) ends[end].rewrite(fmt::format("{}", (*natural)[end]));
  }
  const auto ends = setting.entries();
  const std::array<double, 2> range{ends[0].number(), ends[1].number()};
  if (!(static_cast<float>(range[0]) < static_cast<float>(range[1]))) {
    setting.refuse(
        fmt::format("low must be under high, but they are {} and {}", range[0], range[1]));
  }
  return range;
}

double absolute_sum(const Curve& window) {
  return std::abs(std::accumulate(window.begin(), window.end(), 0.0));
}

void check_reference(const Setting& section, const OutputShape& shape, const Curve& window) {
  if (is_angle(shape.value)) {
    section["reference"].refuse(fmt::format("an angle has no level, and {} is {}",
                                            section["value"].key(),
                                            name_of(kValueKinds, shape.value)));
  }
  if (shape.repeats == Repeats::decorrelation) {
    section["reference"].refuse(
        fmt::format("a ratio has no level, and {} is decorrelation", section["repeats"].key()));
  }
  if (!shape.density && !(absolute_sum(window) > 1e-9)) {
    section["reference"].refuse("pipeline.window sums to 0, so no tone has a level");
  }
  if (shape.second_size > 0 && !(absolute_sum(shape.second_window) > 1e-9)) {
    section["reference"].refuse(section["second_fft"]["window"].key() +
                                " sums to 0, so no tone has a level");
  }
}

void read_value_type(const Setting& section, Layout& layout) {
  OutputShape& shape = layout.outputs.back();
  if (shape.value != ValueKind::complex) return;
  if (shape.type != ValueType::f32) {
    section["type"].refuse(
        fmt::format("{} is complex, which comes only as pairs of f32", section["value"].key()));
  }
  shape.type = ValueType::c64;
}

void tune_levels(const Setting& section, const TuningInput& input, Tuning& tuning) {
  OutputTuning& levels = tuning.outputs.back();
  if (levels.scale == Scale::db) require_magnitudes(section, "scale", *input.output);
  if (levels.reference) check_reference(section, *input.output, tuning.window);
  levels.range = read_range(section["range"], *input.output, levels);
}

/// The magnitude that is to read 1, in a bin that shares each tone among so many `sides`.
double unit_level(const FrameShape& frame, const OutputShape& shape, const Curve& window,
                  std::optional<double> reference, int sides) {
  if (shape.density) {
    const double squares = std::inner_product(window.begin(), window.end(), window.begin(), 0.0);
    const double tone = reference ? *reference * *reference * components_of(frame.format) / 2 : 1;
    return std::sqrt(frame.sample_rate.value_or(1) * squares * tone / sides);
  }
  if (!reference) return 1;
  const double second_gain = shape.second_size > 0 ? absolute_sum(shape.second_window) : 1;
  return *reference * absolute_sum(window) * second_gain / sides;
}

/// The column that shows a bin. It lies past the last one if the output leaves that bin out.
int column_of(int bin, const OutputShape& shape, int fft_size) {
  return (bin - shape.first_bin + fft_size) % fft_size;
}

void prepare_levels(const Layout& layout, const Tuning& tuning, int index, Output& output) {
  const OutputShape& shape = layout.outputs[index];
  const OutputTuning& levels = tuning.outputs.at(index);
  output.type = shape.type;
  output.scale = levels.scale;
  output.quantiser = Quantiser::spanning(levels.range[0], levels.range[1],
                                         shape.type == ValueType::u8 ? 255 : 65535);
  const auto level = [&](int sides) {
    return unit_level(layout.frame, shape, tuning.window, levels.reference, sides);
  };
  // A real tone is shared with its mirror, except in bins 0 and M/2.
  const int sides = components_of(layout.frame.format) == 1 ? 2 : 1;
  output.gain = static_cast<float>(1 / level(sides));
  output.unmirrored_weight = static_cast<float>(level(sides) / level(1));
  if (output.unmirrored_weight != 1) {
    const int size = layout.fft_size;
    output.dc_column = column_of(0, shape, size);
    if (size % 2 == 0) output.nyquist_column = column_of(size / 2, shape, size);
  }
}

ControlHint hint_at_reference(const HintInput& job) {
  const bool has_level =
      !is_angle(job.output.value) && job.output.repeats != Repeats::decorrelation;
  return {has_level, 1, 65535};
}

ControlHint hint_at_scale(const HintInput& job) {
  return {job.output.value == ValueKind::magnitude};
}

ControlHint hint_at_range(const HintInput& job) {
  const auto [low, high] = natural_range(job.output, job.tuning).value_or(std::array{0.0, 0.0});
  return {job.output.type == ValueType::u8 || job.output.type == ValueType::u16, low, high,
          job.tuning.scale == Scale::db ? "dB" : ""};
}

}  // namespace

Step levels_step() {
  const std::vector<Key> keys{
      {"reference", the_word("none") | a_number(1e-12, 1e12), "none", &OutputTuning::reference,
       "The amplitude, in codes, of a tone that is to read 1, or 0 dB.", When::live,
       hint_at_reference},
      {"scale", one_of(kScales), "linear", &OutputTuning::scale,
       "`db` is 20 log10 of a magnitude, and no less than -300.", When::live, hint_at_scale},
      {"type", one_of(kOutputTypes), "f32", &OutputShape::type,
       "The type of a result's values. Complex values are pairs of `f32`."},
      {"range",
       a_pair("[low, high]", a_number(), a_number()),
       kNoDefault,
       {},
       "The values that become 0 and full scale in `u8` and `u16`. The default is -pi to pi for "
       "angles, 0 to 1 for a linear decorrelation, -120 to 0 for decibels of a ratio or with a "
       "`reference`, and otherwise 0 to 120. Linear magnitudes in integers have none.",
       When::live,
       hint_at_range},
  };
  return {"levels",        Needs::line, "output", keys,
          read_value_type, tune_levels, nullptr,  prepare_levels};
}

}  // namespace spectrad::config
