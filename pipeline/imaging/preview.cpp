#include "pipeline/imaging/preview.hpp"

#include <algorithm>
#include <cmath>

namespace spectrad {
namespace {

constexpr int kMaxSide = 512;

int divide_rounding_up(int count, int size) {
  return (count + size - 1) / size;
}

/// Keeps the highest of every `step` bins. The step can be a constant, so that the usual cases
/// vectorise.
template <class Value, class Step>
void keep_highest(const Value* line, int bins, Step step, Value* kept) {
  const int whole = bins / step;
  for (int i = 0; i < whole; ++i) {
    Value highest = line[i * step];
    for (int j = 1; j < step; ++j) highest = std::max(highest, line[i * step + j]);
    kept[i] = highest;
  }
  if (whole * step < bins) kept[whole] = *std::max_element(line + whole * step, line + bins);
}

template <class Value>
std::vector<float> reduce_to_decibels(FrameHeader header, const std::byte* payload,
                                      const Preview& size) {
  std::vector<Value> kept(size.lines * size.bins);
  const int bins = header.columns;
  for (int i = 0; i < size.lines; ++i) {
    const Value* const line =
        reinterpret_cast<const Value*>(payload) + std::size_t{1} * i * size.line_step * bins;
    const auto keep = [&](auto step) { keep_highest(line, bins, step, &kept[i * size.bins]); };
    switch (size.bin_step) {
      case 2: keep(std::integral_constant<int, 2>()); break;
      case 4: keep(std::integral_constant<int, 4>()); break;
      default: keep(size.bin_step);
    }
  }
  header.rows = size.lines;
  header.columns = size.bins;
  return to_decibels(header, reinterpret_cast<const std::byte*>(kept.data()));
}

/// Returns the range of the values in whole dB. It spans at most 127 dB, so that a grey step is at
/// most half a dB.
Levels span_of(const std::vector<float>& decibels) {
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

}  // namespace

Preview make_preview(const FrameHeader& header, const std::byte* payload) {
  Preview preview{};
  preview.line_step = divide_rounding_up(header.rows, kMaxSide);
  preview.bin_step = divide_rounding_up(header.columns, kMaxSide);
  preview.lines = divide_rounding_up(header.rows, preview.line_step);
  preview.bins = divide_rounding_up(header.columns, preview.bin_step);
  const auto reduce = header.type == ValueType::u8    ? reduce_to_decibels<std::uint8_t>
                      : header.type == ValueType::u16 ? reduce_to_decibels<std::uint16_t>
                                                      : reduce_to_decibels<float>;
  const std::vector<float> decibels = reduce(header, payload, preview);
  preview.levels = span_of(decibels);
  preview.counts = to_grey(decibels, preview.levels);
  return preview;
}

}  // namespace spectrad
