#include <algorithm>
#include <numeric>

#include "pipeline/imaging/preview.hpp"

namespace spectrad {
namespace {

constexpr int kMaxPoints = 2048;

/// True if `code` could be a converter's highest. The settings do not give its bit depth, but that
/// code is a run of seven or more ones, with zeros below it if it is left-aligned.
bool is_top_code(int code, int word_bits) {
  if (code < 127) return false;
  const int ones = code >> __builtin_ctz(code);
  const bool is_left_aligned = code >> (word_bits - 1) == 1 && ones >= 511;
  return (ones & (ones + 1)) == 0 && (ones == code || is_left_aligned);
}

template <SampleFormat kFormat>
class Codes {
 public:
  Codes(const FrameShape& shape, const std::byte* spectra) : shape_(shape), spectra_(spectra) {}

  float at(int line, int index) const { return decode<kFormat>(words(line), index, shape_.shift); }

  /// Returns the line's largest code. A negative one counts as its complement, -2048 as 2047.
  int peak(int line) const {
    int peak = 0;
    for_each(line, [&](int code) { peak = std::max(peak, code); });
    return peak;
  }

  std::size_t count(int line, int wanted) const {
    int count = 0;
    for_each(line, [&](int code) { count += code == wanted ? 1 : 0; });
    return count;
  }

 private:
  const Word<kFormat>* words(int line) const {
    return reinterpret_cast<const Word<kFormat>*>(spectra_ + line * shape_.line_bytes());
  }

  template <class Action>
  void for_each(int line, Action action) const {
    const Word<kFormat>* const start = words(line);
    // The values of cu8 lie half-way between the codes of a signed byte.
    constexpr float kOffset = kFormat == SampleFormat::cu8 ? 0.5F : 0;
    for (int i = 0, end = shape_.values(), shift = shape_.shift; i < end; ++i) {
      const int code = static_cast<int>(decode<kFormat>(start, i, shift) - kOffset);
      action(code < 0 ? ~code : code);
    }
  }

  const FrameShape& shape_;
  const std::byte* spectra_;
};

template <SampleFormat kFormat>
void find_clipping(const FrameShape& shape, const Codes<kFormat>& codes, RawLine& raw) {
  std::vector<int> peaks(shape.lines);
  for (int line = 0; line < shape.lines; ++line) peaks[line] = codes.peak(line);
  const int peak = *std::max_element(peaks.begin(), peaks.end());
  const bool is_signed = kFormat == SampleFormat::i16le || kFormat == SampleFormat::i16be ||
                         kFormat == SampleFormat::cu8;
  const int word_bits = bits_of(kFormat) - shape.shift - (is_signed ? 1 : 0);
  if (!is_top_code(peak, word_bits)) return;

  std::vector<std::size_t> counts(shape.lines);
  for (int line = 0; line < shape.lines; ++line) {
    if (peaks[line] == peak) counts[line] = codes.count(line, peak);
  }
  const std::size_t clipped = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
  // A signal's peak may touch such a code by chance, but seldom three times.
  if (clipped < 3 && peak != (1 << word_bits) - 1) return;
  raw.clipped = clipped;
  raw.limit = peak;
  raw.line = static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin());
}

}  // namespace

RawLine pick_raw_line(const FrameShape& shape, const std::byte* spectra) {
  RawLine raw{
      shape.lines / 2, shape.samples, (shape.samples + kMaxPoints - 1) / kMaxPoints, {}, {}};
  with_format(shape.format, [&](auto format) {
    constexpr SampleFormat kFormat = decltype(format)::value;
    const Codes<kFormat> codes(shape, spectra);
    if constexpr (kFormat != SampleFormat::f32le) find_clipping(shape, codes, raw);
    for (int sample = 0; sample < shape.samples; ++sample) {
      const float value = codes.at(raw.line, sample * components_of(shape.format));
      if (sample % raw.step == 0) {
        raw.least.push_back(value);
        raw.most.push_back(value);
      }
      raw.least.back() = std::min(raw.least.back(), value);
      raw.most.back() = std::max(raw.most.back(), value);
    }
  });
  return raw;
}

}  // namespace spectrad
