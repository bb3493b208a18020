#include "tests/pipeline/reference.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace spectrad::test {
namespace {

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

/// What the manual says of each format, read off its name.
struct Coding {
  explicit Coding(SampleFormat format) : name(name_of(kSampleFormats, format)) {
    const std::string type = name.substr(is_iq ? 1 : 0);
    bits = std::stoi(type.substr(type.find_first_of("0123456789")));
    kind = type[0] == 'm' ? 'u' : type[0];
  }

  std::string name;
  bool is_iq = name[0] == 'c';
  bool is_big_endian = name.find("be") != std::string::npos;
  int bits;
  char kind;  ///< u, i or f.
};

/// Appends one line's codes, which come as I Q I Q.
void pack(std::vector<std::int64_t> codes, const Coding& coding, std::vector<std::uint8_t>& bytes) {
  if (const std::size_t order = coding.name.find("_ii"); order != std::string::npos) {
    const std::size_t run =
        coding.name.size() - order - 1;  // The name has a letter for each value.
    const std::vector<std::int64_t> pairs = codes;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      codes[i] = pairs[i / run * run + i % (run / 2) * 2 + i % run / (run / 2)];
    }
  }
  std::uint64_t stream = 0;  // The bits that are not yet written, the earliest lowest.
  int held = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    std::uint64_t code = static_cast<std::uint64_t>(codes[i]) & (~0ULL >> (64 - coding.bits));
    // The high bytes lie outside, and the low nibbles between them.
    if (coding.name == "mono12packed" && i % 2 == 0) code = code / 16 + code % 16 * 256;
    if (coding.kind == 'f') {
      const double value = static_cast<double>(codes[i]) / 8;
      const auto single = static_cast<float>(value);
      coding.bits == 64 ? std::memcpy(&code, &value, 8) : std::memcpy(&code, &single, 4);
    }
    stream |= code << held;
    for (held += coding.bits; held >= 8; held -= 8, stream >>= 8) bytes.push_back(stream & 255);
    if (coding.is_big_endian) std::reverse(bytes.end() - coding.bits / 8, bytes.end());
  }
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

void call_own(const OwnFunction& function, std::vector<Line>& lines, int channel) {
  for (std::size_t line = 0; function && line < lines.size(); ++line) {
    for (std::size_t i = 0; i < lines[line].size(); ++i) {
      lines[line][i] = function(lines[line][i], i, line, channel);
    }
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
  const Coding coding(frame.format);
  const int used_bits = frame.bits ? *frame.bits + frame.shift : coding.bits;
  const double span = std::ldexp(1, coding.kind == 'f' ? 16 : used_bits);
  const double divisor = coding.kind == 'f' ? 8 : 1 << frame.shift;
  const int parts = coding.is_iq ? 2 : 1;
  const double zero = coding.is_iq && coding.kind == 'u' ? std::floor((span - 1) / divisor) / 2 : 0;
  const IndexRange lines = frame.keep_lines.value_or(IndexRange{0, frame.lines});
  const IndexRange samples = frame.keep_samples.value_or(IndexRange{0, frame.samples});
  std::uniform_real_distribution<double> noise(-0.25, 0.25);

  Spectra spectra;
  const auto add_junk = [&](int bytes) {
    for (int i = 0; i < bytes; ++i) spectra.bytes.push_back(random() % 256);
  };
  std::vector<std::vector<Line>> channels(frame.channels);
  add_junk(frame.header);
  for (int number = 0; number < frame.lines; ++number) {
    std::vector<std::int64_t> codes(std::size_t{1} * frame.channels * frame.samples * parts);
    for (int channel = 0; channel < frame.channels; ++channel) {
      Line line(frame.samples);
      const double tone = (0.03 + 0.44 * (number + 0.5) / frame.lines) / (1 + channel);
      for (int m = 0; m < frame.samples; ++m) {
        const int place = frame.interleave == Interleave::lines ? channel * frame.samples + m
                                                                : m * frame.channels + channel;
        for (int part = 0; part < parts; ++part) {
          const double level =
              0.24 * std::cos(2 * M_PI * tone * m - part * M_PI / 2) + noise(random);
          const double code = std::floor(span * (level + (coding.kind == 'u' ? 0.5 : 0)));
          const double value = coding.kind == 'f' ? code / 8 : std::floor(code / divisor) - zero;
          codes[place * parts + (frame.swap_iq ? 1 - part : part)] = std::llround(code);
          part == 0 ? line[m].real(value) : line[m].imag(value);
        }
      }
      if (number < lines.first || number >= lines.end) continue;
      channels[channel].emplace_back(line.begin() + samples.first, line.begin() + samples.end);
    }
    if (frame.bits) {  // The bits above those that count hold junk.
      for (std::int64_t& code : codes)
        code ^= static_cast<std::int64_t>(random() % 256) << used_bits;
    }
    add_junk(frame.line_header);
    pack(std::move(codes), coding, spectra.bytes);
    add_junk(frame.line_footer);
  }
  add_junk(frame.footer);
  if (frame.channel) channels = {channels[*frame.channel]};
  spectra.channels = std::move(channels);
  return spectra;
}

std::vector<Line> reference_transforms(std::vector<Line> lines, const Tuning& tuning, int fft_size,
                                       const CodeModel& code, int channel) {
  subtract_background(lines, tuning);
  call_own(code.sample, lines, channel);
  std::vector<Line> transforms;
  for (const Line& line : lines) {
    Line padded(fft_size);
    for (std::size_t m = 0; m < tuning.window.size(); ++m) {
      padded[m] = tuning.interpolation == Interpolation::none
                      ? line[m]
                      : sample_at(line, tuning.positions[m], tuning.interpolation);
      padded[m] *= tuning.window[m];
      if (!tuning.phase.empty()) padded[m] *= std::polar(1.0, -tuning.phase[m]);
    }
    transforms.push_back(dft(padded));
  }
  call_own(code.bin, transforms, channel);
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
