#include "pipeline/cuda/reading.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/rounding.hpp"

namespace spectrad::cuda {
namespace {

constexpr std::size_t kWidestLoad = 16;

std::size_t bytes_of(const FrameShape& frame, int samples) {
  return std::size_t{1} * samples * components_of(frame.format) * bits_of(frame.format) / 8;
}

}  // namespace

int sample_alignment(const FrameShape& frame) {
  const std::size_t offsets = frame.header | frame.line_bytes() | frame.line_header |
                              bytes_of(frame, frame.start_of(0)) |
                              bytes_of(frame, frame.channel_step());
  return static_cast<int>(std::gcd(offsets, kWidestLoad));
}

int copyable_bytes(const FrameShape& frame) {
  const int group = traits_of(frame.format).group;
  const bool whole_groups = (frame.start_of(0) | frame.channel_step()) % group == 0;
  const auto bytes = bytes_of(frame, round_up(frame.kept_samples(), group));
  const bool whole_words = (bytes | sample_alignment(frame)) % 4 == 0;
  return frame.sample_step() == 1 && whole_groups && whole_words ? static_cast<int>(bytes) : 0;
}

Reading Reading::of(const FrameShape& frame, int run) {
  const FormatTraits format = traits_of(frame.format);
  const bool adjacent = format.group == 1 && (frame.sample_step() == 1 || run == format.components);
  const bool aligned =
      frame.kept_values() % run == 0 && run * format.bits <= 8 * sample_alignment(frame);
  return {adjacent && aligned ? Access::vectors : Access::scattered, run};
}

Reading Reading::widest(const FrameShape& frame, int most) {
  int run = most;
  while (run > components_of(frame.format) && of(frame, run).access != Access::vectors) run /= 2;
  return of(frame, run);
}

int Reading::words(const FrameShape& frame) const {
  const int bits = bits_of(frame.format);
  return (run * (access == Access::vectors ? bits : std::max(bits, 32)) + 31) / 32;
}

int Reading::alignment(const FrameShape& frame) const {
  const int bits = bits_of(frame.format);
  switch (access) {
    case Access::vectors: return run * bits / 8;
    case Access::copied: return std::gcd(sample_alignment(frame), copyable_bytes(frame));
    default: return std::min({sample_alignment(frame), bits / 8, 4});
  }
}

}  // namespace spectrad::cuda
