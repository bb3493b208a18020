#include "tests/pipeline/reference.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace spectrad::test {
namespace {

using F = SampleFormat;

Line roots_of_unity(std::size_t count) {
  Line roots(count);
  for (std::size_t k = 0; k < count; ++k) {
    roots[k] = std::polar(1.0, -2 * M_PI * static_cast<double>(k) / static_cast<double>(count));
  }
  return roots;
}

void split_dft(const std::complex<double>* in, std::size_t stride, const Line& roots,
               std::complex<double>* out, std::complex<double>* scratch) {
  const std::size_t size = roots.size() / stride;
  if (size == 1) {
    *out = *in;
    return;
  }
  std::size_t factor = 2;
  while (size % factor != 0) ++factor;
  const std::size_t part = size / factor;
  for (std::size_t r = 0; r < factor; ++r) {
    split_dft(in + r * stride, stride * factor, roots, scratch + r * part, out + r * part);
  }
  for (std::size_t k = 0; k < size; ++k) {
    out[k] = 0;
    for (std::size_t r = 0; r < factor; ++r) {
      out[k] += scratch[r * part + k % part] * roots[r * k % size * stride];
    }
  }
}

void append(std::vector<std::uint8_t>& bytes, std::initializer_list<int> values) {
  for (const int value : values) bytes.push_back(static_cast<std::uint8_t>(value & 255));
}

std::vector<std::uint8_t> pack(const std::vector<int>& codes, SampleFormat format) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const int code = codes[i];
    if (format == F::u8 || format == F::cu8) {
      append(bytes, {code});
    } else if (format == F::u16be || format == F::i16be) {
      append(bytes, {code >> 8, code});
    } else if (format == F::f32le) {
      const float value = static_cast<float>(code) / 8;
      bytes.resize(bytes.size() + sizeof value);
      std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
    } else if (format == F::mono12p) {  // a little-endian stream of bits
      const int both = code + codes[++i] * 4096;
      append(bytes, {both, both >> 8, both >> 16});
    } else if (format == F::mono12packed) {  // the high bytes outside, the low nibbles between
      const int second = codes[++i];
      append(bytes, {code / 16, code % 16 + second % 16 * 16, second / 16});
    } else {
      append(bytes, {code, code >> 8});
    }
  }
  return bytes;
}

void subtract_background(std::vector<Line>& lines, const Tuning& tuning) {
  Line shared(lines[0].size());
  for (std::size_t m = 0; m < shared.size(); ++m) {
    if (tuning.background == Background::curve) shared[m] = tuning.background_curve[m];
    if (tuning.background != Background::frame_mean) continue;
    for (const Line& line : lines) shared[m] += line[m];
    shared[m] /= static_cast<double>(lines.size());
  }
  for (Line& line : lines) {
    if (tuning.background == Background::line_mean) {
      const auto sum = std::accumulate(line.begin(), line.end(), std::complex<double>());
      shared.assign(line.size(), sum / static_cast<double>(line.size()));
    }
    std::transform(line.begin(), line.end(), shared.begin(), line.begin(), std::minus<>());
  }
}

/// Interpolation as a convolution: the weight of a sample at distance d.
double kernel(Interpolation interpolation, double d) {
  if (interpolation == Interpolation::linear) return std::max(0.0, 1 - d);
  return d < 1 ? 1.5 * d * d * d - 2.5 * d * d + 1 : -0.5 * d * d * d + 2.5 * d * d - 4 * d + 2;
}

std::complex<double> sample_at(const Line& line, double position, Interpolation interpolation) {
  const int last = static_cast<int>(line.size()) - 1;
  position = std::clamp<double>(position, 0, last);
  std::complex<double> sum;
  for (int tap = static_cast<int>(position) - 1; tap <= static_cast<int>(position) + 2; ++tap) {
    sum += line[std::clamp(tap, 0, last)] * kernel(interpolation, std::abs(position - tap));
  }
  return sum;
}

}  // namespace

Line slow_dft(const Line& line) {
  const Line roots = roots_of_unity(line.size());
  Line bins(line.size());
  for (std::size_t k = 0; k < line.size(); ++k) {
    for (std::size_t m = 0; m < line.size(); ++m) bins[k] += line[m] * roots[k * m % line.size()];
  }
  return bins;
}

Line dft(const Line& line) {
  Line bins(line.size());
  Line scratch(line.size());
  split_dft(line.data(), 1, roots_of_unity(line.size()), bins.data(), scratch.data());
  return bins;
}

Spectra random_spectra(const FrameShape& frame, std::mt19937& random) {
  const F format = frame.format;
  const bool is_signed =
      format == F::i16le || format == F::i16be || format == F::ci16le || format == F::f32le;
  const double span = format == F::u8 || format == F::cu8                 ? 256
                      : format == F::mono12p || format == F::mono12packed ? 4096
                                                                          : 65536;
  const int parts = format == F::ci16le || format == F::cu8 ? 2 : 1;
  const double zero = format == F::cu8 ? std::floor(255.0 / (1 << frame.shift)) / 2 : 0;
  std::uniform_real_distribution<double> noise(-0.25, 0.25);

  Spectra spectra;
  std::vector<int> codes;
  for (int number = 0; number < frame.lines; ++number) {
    Line& line = spectra.lines.emplace_back(frame.samples);
    const double tone = 0.03 + 0.44 * (number + 0.5) / frame.lines;
    for (int m = 0; m < frame.samples; ++m) {
      for (int part = 0; part < parts; ++part) {
        const double level = 0.24 * std::cos(2 * M_PI * tone * m - part * M_PI / 2) + noise(random);
        const double code = std::floor(span * (level + (is_signed ? 0 : 0.5)));
        const double value =
            format == F::f32le ? code / 8 : std::floor(code / (1 << frame.shift)) - zero;
        codes.push_back(static_cast<int>(code));
        part == 0 ? line[m].real(value) : line[m].imag(value);
      }
    }
  }
  spectra.bytes = pack(codes, format);
  return spectra;
}

std::vector<Line> reference_transforms(std::vector<Line> lines, const Tuning& tuning,
                                       int fft_size) {
  subtract_background(lines, tuning);
  std::vector<Line> transforms;
  for (const Line& line : lines) {
    Line padded(fft_size);
    for (std::size_t m = 0; m < line.size(); ++m) {
      padded[m] = tuning.interpolation == Interpolation::none
                      ? line[m]
                      : sample_at(line, tuning.positions[m], tuning.interpolation);
      padded[m] *= tuning.window[m];
      if (!tuning.phase.empty()) padded[m] *= std::polar(1.0, -tuning.phase[m]);
    }
    transforms.push_back(dft(padded));
  }
  return transforms;
}

Rows reference_magnitudes(const std::vector<Line>& lines, const Tuning& tuning, int fft_size) {
  Rows magnitudes;
  for (const Line& line : reference_transforms(lines, tuning, fft_size)) {
    auto& row = magnitudes.emplace_back();
    for (const auto& bin : line) row.push_back(std::sqrt(std::norm(bin)));
  }
  return magnitudes;
}

Rows rows_of(const std::byte* result, const Layout& layout, int output) {
  const ValueType type = layout.outputs[output].type;
  const std::size_t row_bytes = layout.row_bytes(output);
  Rows rows;
  for (const std::byte* row = result; row != result + layout.result_bytes(output);
       row += row_bytes) {
    const auto add = [&](const auto* values) {
      rows.emplace_back(values, values + row_bytes / sizeof *values);
    };
    if (type == ValueType::u8) {
      add(reinterpret_cast<const std::uint8_t*>(row));
    } else if (type == ValueType::u16) {
      add(reinterpret_cast<const std::uint16_t*>(row));
    } else {
      add(reinterpret_cast<const float*>(row));
    }
  }
  return rows;
}

}  // namespace spectrad::test
