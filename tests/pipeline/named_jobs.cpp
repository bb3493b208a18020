#include "tests/pipeline/named_jobs.hpp"

#include "tests/pipeline/draw.hpp"

namespace spectrad::test {
namespace {

using Number = std::complex<double>;

constexpr const char* kRealSample = R"(
float sample(float x, At at) { return x / flat[at.index] + offset * (at.line + 3 * at.channel); }
)";

constexpr const char* kIqSample = R"(
float2 sample(float2 x, At at) {
  return {x.x / flat[at.index] + offset * (at.line + 3 * at.channel), 2 * x.y};
}
)";

// The curve has a value for each sample alone, so past those this reads the zeros that follow it.
constexpr const char* kBin = R"(
float2 bin(float2 z, At at) {
  const float gain = 1 + flat[at.index] + at.index % 7 + at.line % 5 + 2 * at.channel;
  return {gain * z.x + z.y + offset, gain * z.y};
}
)";

/// A job of three lines with a window and no other step, to which each call adds.
class Recipe {
 public:
  Recipe(const char* name, int size, SampleFormat format = SampleFormat::u16le)
      : name_(name), layout_{{3, size, format}, size, {}} {}

  /// For whatever has no function of its own.
  template <class Change>
  Recipe& frame(Change change) {
    change(layout_.frame);
    return *this;
  }
  Recipe& lines(int count) { return set(layout_.frame.lines, count); }
  Recipe& samples(int count) { return set(layout_.frame.samples, count); }
  Recipe& channels(int count, Interleave order) {
    return set(layout_.frame.channels, count).set(layout_.frame.interleave, order);
  }
  Recipe& scan(ScanShape shape) { return set(layout_.scan, shape); }
  Recipe& half_precision() { return set(layout_.half_precision, true); }
  Recipe& fixed_pattern() { return set(layout_.allows_fixed_pattern, true); }
  Recipe& background(Background kind) { return set(background_, kind); }
  Recipe& resampled(Interpolation kind) { return set(interpolation_, kind); }
  Recipe& dispersed() { return set(dispersed_, true); }
  Recipe& imaging() {
    return background(Background::curve).resampled(Interpolation::cubic).dispersed();
  }
  Recipe& own_sample() { return set(has_sample_, true); }
  Recipe& own_bin() { return set(has_bin_, true); }
  Recipe& special_for_cufft() { return set(is_special_, true); }

  /// The functions that follow this one change the output that it adds.
  Recipe& output(int first_bin, int bins, ValueType type = ValueType::f32) {
    layout_.outputs.push_back({first_bin, bins, type});
    levels_.emplace_back();
    return type == ValueType::c64 ? value(ValueKind::complex) : *this;
  }
  Recipe& value(ValueKind kind) { return set(layout_.outputs.back().value, kind); }
  Recipe& average(int count) { return set(layout_.outputs.back().average, count); }
  Recipe& repeats(Repeats mode) { return set(layout_.outputs.back().repeats, mode); }
  Recipe& projection(Projection kind) { return set(layout_.outputs.back().projection, kind); }
  Recipe& decibels() { return set(levels_.back().scale, Scale::db); }
  Recipe& masked() { return set(levels_.back().mask, 0.0); }
  Recipe& referenced() { return set(levels_.back().reference, 0.0); }

  NamedJob make(unsigned seed) const {
    Draw draw(layout_.fft_size + seed);
    NamedJob job{name_, layout_, {}, {}, is_special_};
    if (layout_.frame.kept_samples() > layout_.fft_size) job.layout.resample_to = layout_.fft_size;
    Tuning& tuning = job.tuning = draw.tuning(job.layout);
    tuning.background = background_;
    tuning.interpolation = interpolation_;
    tuning.phase = dispersed_ ? tuning.positions : Curve();
    tuning.pattern_segments = layout_.allows_fixed_pattern ? 2 + seed % 2 : 0;
    tuning.outputs = levels_;
    for (OutputTuning& levels : tuning.outputs) {
      if (levels.reference) levels.reference = 1 + draw.below(200);
    }
    if (has_sample_ || has_bin_) add_code(job, draw);
    return job;
  }

 private:
  template <class Member, class Value>
  Recipe& set(Member& member, Value value) {
    member = value;
    return *this;
  }

  void add_code(NamedJob& job, Draw& draw) const {
    const double offset = 100 + draw.below(100);
    Curve flat = draw.noise(layout_.frame.kept_samples(), 0.5, 2);
    OwnCode& code = job.tuning.code;
    code = {"mine.cuh", "", {{"flat", true, flat}, {"offset", false, {offset}}}};
    flat.resize(std::max<std::size_t>(flat.size(), layout_.fft_size));
    if (has_sample_) {
      code.text += components_of(layout_.frame.format) == 2 ? kIqSample : kRealSample;
      job.code.sample = [=](Number x, int index, int line, int channel) {
        return Number(x.real() / flat[index] + offset * (line + 3 * channel), 2 * x.imag());
      };
    }
    if (has_bin_) {
      code.text += kBin;
      job.code.bin = [=](Number z, int index, int line, int channel) {
        return (1 + flat[index] + index % 7 + line % 5 + 2 * channel) * z + z.imag() + offset;
      };
    }
  }

  const char* name_;
  Layout layout_;
  Background background_ = Background::none;
  Interpolation interpolation_ = Interpolation::none;
  std::vector<OutputTuning> levels_;
  bool dispersed_ = false;
  bool has_sample_ = false;
  bool has_bin_ = false;
  bool is_special_ = false;
};

}  // namespace

std::vector<NamedJob> named_jobs(int multiprocessors, unsigned seed) {
  using B = Background;
  using F = SampleFormat;
  using I = Interpolation;
  using T = ValueType;
  const int many = 37 * multiprocessors;
  // clang-format off
  const Recipe recipes[]{
      // Loading.
      Recipe("imaging", 2048).imaging().output(0, 1024, T::u8).decibels(),
      Recipe("imaging_1664", 1664).imaging().background(B::frame_mean).output(0, 832).decibels(),
      Recipe("imaging_8192", 8192).imaging().background(B::line_mean).lines(2).output(0, 4096, T::c64)
          .output(7, 8000).projection(Projection::max),
      Recipe("resampled_real", 1536).samples(1499).resampled(I::linear).background(B::line_mean)
          .output(3, 1501, T::u16).special_for_cufft(),
      Recipe("mono12p", 512, F::mono12p).dispersed().output(0, 512),
      Recipe("mono10p", 512, F::mono10p).resampled(I::cubic).output(0, 256),
      Recipe("unaligned", 256, F::mono12packed).resampled(I::linear).background(B::line_mean).output(0, 129)
          .frame([](FrameShape& frame) { frame.line_header = 1, frame.keep_samples = {3, 244}; }),
      Recipe("two_channels", 512).channels(2, Interleave::samples).background(B::frame_mean)
          .output(0, 256),
      Recipe("four_antennas", 256, F::ci16le_iiqq).channels(4, Interleave::lines)
          .background(B::line_mean).output(0, 256, T::c64),
      Recipe("spectrogram", 4096, F::ci16le).output(-2048, 4096).decibels(),
      Recipe("long_lines", 128, F::mono12p).samples(2500).resampled(I::cubic).background(B::line_mean)
          .output(0, 128),

      // Sums in the kernel.
      Recipe("sum_of_all_lines", 1024).lines(many).output(0, 513).average(many).referenced().decibels()
          .special_for_cufft(),
      Recipe("sum_of_iq", 2048, F::ci8).lines(many / 2).output(-1024, 2048).average(many / 2),
      Recipe("sum_on_two_warps", 2048, F::ci16le).lines(many / 2).output(0, 2048, T::c64).average(many / 4),
      Recipe("sum_beside_others", 1024).imaging().lines(many + 2).output(0, 512, T::u8).average(4)
          .output(5, 40).output(0, 512).projection(Projection::mean),
      Recipe("sum_for_doppler", 1024).lines(2 * many).output(0, 256).value(ValueKind::doppler)
          .average(18).masked().output(-8, 32, T::u16).special_for_cufft(),
      Recipe("sum_of_complex", 256, F::cu8).channels(2, Interleave::lines).lines(many / 2)
          .output(-100, 200, T::c64).average(many / 4),
      Recipe("sum_over_repeats", 1024).lines(many).scan({2}).output(0, 300).average(2)
          .repeats(Repeats::deviation),

      // Storing.
      Recipe("projections", 512).lines(5).scan({1, 2}).output(0, 256).projection(Projection::mean)
          .output(-20, 100, T::u8).projection(Projection::max).masked().special_for_cufft(),
      Recipe("scan_order", 256).lines(7).scan({1, 2, true, true}).output(0, 128, T::u8).output(0, 256)
          .value(ValueKind::phase).output(0, 128).projection(Projection::mean),
      Recipe("fixed_pattern", 256).imaging().lines(9).fixed_pattern().output(0, 128).referenced()
          .masked().output(0, 128).value(ValueKind::doppler),

      // Half precision.
      Recipe("half_mono12p", 640, F::mono12p).half_precision().background(B::line_mean).output(0, 640),
      Recipe("half_sum", 512, F::ci16le).half_precision().resampled(I::linear).lines(many)
          .output(-256, 512).average(many),

      // The user's own code.
      Recipe("code_real", 512).samples(491).lines(7).background(B::curve).own_sample().own_bin()
          .output(0, 512, T::c64).special_for_cufft(),
      Recipe("code_iq", 320, F::ci16le).channels(2, Interleave::samples).imaging().own_sample().own_bin()
          .frame([](FrameShape& frame) { frame.keep_lines = {1, 3}, frame.keep_samples = {8, 308}; })
          .output(-160, 320, T::c64),
      Recipe("code_long_lines", 128, F::cf32le).samples(700).imaging().own_sample().output(0, 128)
          .special_for_cufft(),
      Recipe("code_sum", 1024).channels(2, Interleave::lines).lines(many).own_bin()
          .frame([](FrameShape& frame) { frame.channel = 1; }).output(0, 1024).average(many / 2),
  };
  // clang-format on
  std::vector<NamedJob> jobs;
  for (const Recipe& recipe : recipes) jobs.push_back(recipe.make(seed));
  return jobs;
}

std::vector<NamedJob> usual_jobs(int size) {
  constexpr SampleFormat kIq = SampleFormat::ci16le;
  std::vector<NamedJob> jobs;
  for (Recipe recipe :
       {Recipe("real", size).output(0, size), Recipe("iq", size, kIq).output(0, size),
        Recipe("welch", size).output(0, size / 2).average(1000).decibels(),
        Recipe("welch_iq", size, kIq).output(-size / 2, size).average(1000).decibels(),
        Recipe("oct", size).imaging().output(0, size / 2, ValueType::u8).decibels()}) {
    jobs.push_back(recipe.lines(1000).make(0));
    jobs.back().name += "_" + std::to_string(size);
  }
  return jobs;
}

}  // namespace spectrad::test
