#include "offline/pictures/preview.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "common/base/rounding.hpp"
#include "pipeline/complex.hpp"
#include "pipeline/steps/curve.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad {
namespace {

constexpr int kMaxSide = 512;
constexpr int kMaxSingleLine = 1024;

template <class Value>
Value higher(Value a, Value b) {
  return std::max(a, b);
}

Complex higher(Complex a, Complex b) {
  return power_of(a) < power_of(b) ? b : a;
}

/// Keeps the highest of every `step` bins. The step can be a constant, so that the usual cases
/// vectorise.
template <class Value, class Step>
void keep_highest(const Value* line, int bins, Step step, Value* kept) {
  const int whole = bins / step;
  for (int i = 0; i < whole; ++i) {
    Value highest = line[i * step];
    for (int j = 1; j < step; ++j) highest = higher(highest, line[i * step + j]);
    kept[i] = highest;
  }
  for (int bin = whole * step; bin < bins; ++bin) {
    kept[whole] = bin == whole * step ? line[bin] : higher(kept[whole], line[bin]);
  }
}

template <class Value>
std::vector<float> reduce(FrameHeader header, const std::byte* payload, const Region& region,
                          const Preview& size, Quantity quantity) {
  std::vector<Value> kept(size.lines * size.bins);
  const int bins = region.column_count();
  for (int i = 0; i < size.lines; ++i) {
    const std::size_t row = region.rows.first + i * size.line_step;
    const Value* const line =
        reinterpret_cast<const Value*>(payload) + row * header.columns + region.columns.first;
    if (quantity == Quantity::angle) {
      for (int j = 0; j < size.bins; ++j) kept[i * size.bins + j] = line[j * size.bin_step];
      continue;
    }
    const auto keep = [&](auto step) { keep_highest(line, bins, step, &kept[i * size.bins]); };
    switch (size.bin_step) {
      case 2: keep(std::integral_constant<int, 2>()); break;
      case 4: keep(std::integral_constant<int, 4>()); break;
      default: keep(size.bin_step);
    }
  }
  header.rows = size.lines;
  header.columns = size.bins;
  const auto convert = quantity == Quantity::decibels ? to_decibels : to_floats;
  return convert(header, reinterpret_cast<const std::byte*>(kept.data()));
}

/// Returns the range of the values in whole dB. It spans at most 127 dB, so that a grey step is at
/// most half a dB.
Levels span_of_decibels(const std::vector<float>& decibels) {
  constexpr int kDecibelLimit = 1000;
  constexpr int kMaxSpan = 127;
  int lowest = kDecibelLimit;
  int highest = -kDecibelLimit;
  // The loop works in integers so that it vectorises.
  for (const float value : decibels) {
    const int whole = static_cast<int>((std::abs(value) < kDecibelLimit ? value : -kDecibelLimit) +
                                       kDecibelLimit) -
                      kDecibelLimit;
    lowest = std::min(lowest, whole);
    highest = std::max(highest, whole);
  }
  return {1.0 * std::max(lowest, highest + 1 - kMaxSpan), highest + 1.0};
}

Levels span_of(const std::vector<float>& values, Quantity quantity) {
  if (quantity == Quantity::decibels) return span_of_decibels(values);
  // The count 128 is then exactly 0, the angle of whatever is still or masked.
  if (quantity == Quantity::angle) return {-kPi, kPi * 127 / 128};
  float highest = 1e-6F;
  for (const float value : values) {
    if (value > highest && std::isfinite(value)) highest = value;
  }
  return {0, highest};
}

std::vector<int> missing_lines(const FrameHeader& header, const std::byte* payload, IndexRange rows,
                               int line_step) {
  std::vector<int> missing;
  if (header.type != ValueType::f32 && header.type != ValueType::c64) return missing;
  const std::size_t row_bytes = header.columns * value_bytes(header.type);
  const std::byte* const first = payload + rows.first * row_bytes;
  for (int row = 0; row < rows.end - rows.first; ++row) {
    const bool is_known = !missing.empty() && missing.back() == row / line_step;
    if (!is_known && std::isnan(*reinterpret_cast<const float*>(first + row * row_bytes))) {
      missing.push_back(row / line_step);
    }
  }
  return missing;
}

constexpr int kMaxPoints = 2048;

/// True if `code` could be a converter's highest. The settings do not give its bit depth, but that
/// code is a run of seven or more ones, with zeros below it if it is left-aligned.
bool is_top_code(std::int64_t code, int word_bits) {
  if (code < 127) return false;
  const std::int64_t ones = code >> __builtin_ctzll(code);
  const bool is_left_aligned = code >> (word_bits - 1) == 1 && ones >= 511;
  return (ones & (ones + 1)) == 0 && (ones == code || is_left_aligned);
}

/// The kept lines of a frame, one channel's after another's, decoded one at a time.
class Lines {
 public:
  Lines(const FrameShape& shape, const std::byte* spectra)
      : shape_(shape), kept_(shape.kept_lines_of(spectra)), values_(shape.kept_values()) {}

  int count() const { return shape_.kept_channels() * shape_.kept_lines(); }

  const std::vector<float>& values(int line) {
    unpack_line({shape_, line / shape_.kept_lines()}, kept_.row(line % shape_.kept_lines()),
                values_.data());
    return values_;
  }

  /// The magnitudes of a line's codes. A negative code counts as its complement, -2048 as 2047.
  const std::vector<float>& sizes(int line) {
    values(line);
    // The values of a centred format lie half-way between the codes of a signed one.
    const float offset = traits_of(shape_.format).number == FormatTraits::kCentred ? 0.5F : 0;
    for (float& value : values_) value = std::max(value - offset, offset - 1 - value);
    return values_;
  }

 private:
  const FrameShape& shape_;
  InputView kept_;
  std::vector<float> values_;
};

struct Clipping {
  std::size_t samples;
  std::int64_t limit;
  int worst_line;
};

std::optional<Clipping> find_clipping(const FrameShape& shape, const std::byte* spectra) {
  if (traits_of(shape.format).number == FormatTraits::kFloat) return std::nullopt;
  Lines lines(shape, spectra);
  std::vector<float> peaks(lines.count());
  for (int line = 0; line < lines.count(); ++line) {
    // Floats that are not negative have the order of their bits, and integers' maxima vectorise.
    std::int32_t most = 0;
    for (const float size : lines.sizes(line)) {
      std::int32_t bits = 0;
      std::memcpy(&bits, &size, sizeof bits);
      most = std::max(most, bits);
    }
    std::memcpy(&peaks[line], &most, sizeof most);
  }
  const float peak = *std::max_element(peaks.begin(), peaks.end());
  const FormatTraits traits = traits_of(shape.format);
  const int word_bits = shape.code_bits() - (traits.number == FormatTraits::kUnsigned ? 0 : 1);
  const std::int64_t highest = (std::int64_t{1} << word_bits) - 1;
  // A float rounds the highest code of 32 bits up.
  const std::int64_t limit = std::min(static_cast<std::int64_t>(peak), highest);
  if (!is_top_code(limit, word_bits)) return std::nullopt;

  std::vector<std::size_t> counts(lines.count());
  for (int line = 0; line < lines.count(); ++line) {
    if (peaks[line] != peak) continue;
    const std::vector<float>& sizes = lines.sizes(line);
    counts[line] = std::count(sizes.begin(), sizes.end(), peak);
  }
  const std::size_t clipped = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  // A signal's peak may touch such a code by chance, but seldom three times.
  if (clipped < 3 && limit != highest) return std::nullopt;
  const auto worst = std::max_element(counts.begin(), counts.end());
  return Clipping{clipped, limit, static_cast<int>(worst - counts.begin())};
}

}  // namespace

Quantity quantity_of(const OutputShape& output, Scale scale) {
  if (is_angle(output.value)) return Quantity::angle;
  const bool is_ratio = output.repeats == Repeats::decorrelation && scale == Scale::linear;
  return is_ratio ? Quantity::ratio : Quantity::decibels;
}

Preview make_preview(const FrameHeader& header, const std::byte* payload, Quantity quantity,
                     const Region& region) {
  const int rows = region.row_count();
  const int columns = region.column_count();
  Preview preview{};
  preview.line_step = ceil_div(rows, kMaxSide);
  preview.bin_step = ceil_div(columns, rows > 1 ? kMaxSide : kMaxSingleLine);
  preview.lines = ceil_div(rows, preview.line_step);
  preview.bins = ceil_div(columns, preview.bin_step);
  const auto reduce_type = header.type == ValueType::u8    ? reduce<std::uint8_t>
                           : header.type == ValueType::u16 ? reduce<std::uint16_t>
                           : header.type == ValueType::c64 ? reduce<Complex>
                                                           : reduce<float>;
  const std::vector<float> values = reduce_type(header, payload, region, preview, quantity);
  preview.levels = span_of(values, quantity);
  preview.counts = to_grey(values, preview.levels);
  preview.missing = missing_lines(header, payload, region.rows, preview.line_step);
  return preview;
}

RawLine read_raw_line(const FrameShape& shape, const std::byte* spectra, int line) {
  const int samples = shape.kept_samples();
  RawLine raw{line, samples, ceil_div(samples, kMaxPoints), {}, {}};
  Lines lines(shape, spectra);
  const std::vector<float>& values = lines.values(line);
  for (int sample = 0; sample < samples; ++sample) {
    const float value = values[std::size_t{1} * sample * components_of(shape.format)];
    if (sample % raw.step == 0) {
      raw.least.push_back(value);
      raw.most.push_back(value);
    }
    raw.least.back() = std::min(raw.least.back(), value);
    raw.most.back() = std::max(raw.most.back(), value);
  }
  return raw;
}

RawLine pick_raw_line(const FrameShape& shape, const std::byte* spectra) {
  const Clipping clipping =
      find_clipping(shape, spectra).value_or(Clipping{0, 0, shape.kept_lines() / 2});
  RawLine raw = read_raw_line(shape, spectra, clipping.worst_line);
  raw.clipped = clipping.samples;
  raw.limit = clipping.limit;
  return raw;
}

}  // namespace spectrad
