#include "tools/bench/frame_checker.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "common/base/errors.hpp"
#include "pipeline/accuracy.hpp"

namespace spectrad::bench {
namespace {

std::array<int, 3> rows_for(std::uint64_t sequence, int lines) {
  return {0, static_cast<int>(sequence * 97 % lines), lines - 1};
}

template <class Value>
bool is_near(const Value* values, const std::vector<float>& expected, std::size_t count,
             float tolerance) {
  int wrong = 0;
  for (std::size_t i = 0; i < count; ++i)
    wrong += std::abs(values[i] - expected[i]) <= tolerance ? 0 : 1;
  return wrong == 0;
}

}  // namespace

FrameChecker::FrameChecker(int samples) : lines_(kLines) {
  const Curve window = make_window(WindowKind::hann, samples);
  std::minstd_rand random;
  for (Line& line : lines_) {
    std::generate_n(std::back_inserter(line.samples), samples, std::ref(random));
    for (const double magnitude : dft_magnitudes(line.samples.data(), window)) {
      line.magnitudes.push_back(static_cast<float>(magnitude));
      line.counts.push_back(
          static_cast<float>(std::clamp((20 * std::log10(magnitude) - 60) / 90, 0.0, 1.0) * 255));
    }
  }
}

void FrameChecker::plant_lines(std::byte* frame, int lines, std::uint64_t sequence) const {
  for (const int row : rows_for(sequence, lines)) {
    const std::vector<std::uint16_t>& samples = line_for(sequence, row).samples;
    const std::size_t bytes = samples.size() * sizeof samples[0];
    std::memcpy(frame + row * bytes, samples.data(), bytes);
  }
}

void FrameChecker::check(const ReceivedFrame& frame) const {
  const FrameHeader& header = frame.header();
  for (const int row : rows_for(header.sequence, static_cast<int>(header.rows))) {
    const Line& line = line_for(header.sequence, row);
    const std::size_t start = std::size_t{header.columns} * row;
    const bool right =
        header.type == ValueType::u8
            ? is_near(frame.values<std::uint8_t>() + start, line.counts, header.columns, 1)
            : is_near(frame.values<float>() + start, line.magnitudes, header.columns,
                      1e-6F * line.magnitudes[0]);
    if (!right) throw fault("frame {} came back wrong in line {}", header.sequence, row);
  }
}

}  // namespace spectrad::bench
