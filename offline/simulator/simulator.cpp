#include "offline/simulator/simulator.hpp"

#include <algorithm>

#include "common/base/clock.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kNoiseStarts = 1 << 16;

template <SampleFormat kFormat>
void encode(const std::vector<std::int16_t>& codes, int shift, std::byte* line) {
  using F = SampleFormat;
  auto* const words = reinterpret_cast<Word<kFormat>*>(line);
  // A format with under 12 bits left after its shift keeps the code's top bits.
  constexpr int kBits = bits_of(kFormat) - (kFormat == F::i16le || kFormat == F::i16be ? 1 : 0);
  const int lost = std::max(0, 12 + shift - kBits);
  const std::int16_t* const values = codes.data();
  constexpr int kZero = kFormat == F::cu8 ? 2048 : 0;  // Unsigned I/Q has its zero at mid-scale.
  const auto word = [=](std::size_t i) { return ((values[i] + kZero) >> lost) * (1 << shift); };
  const std::size_t count = codes.size();

  if constexpr (bits_of(kFormat) == 12) {
    for (std::size_t pair = 0; pair < count / 2; ++pair) {
      const int first = word(2 * pair);
      const int second = word(2 * pair + 1);
      words[3 * pair] = kFormat == F::mono12p ? first & 255 : first >> 4;
      words[3 * pair + 1] = (second & 15) << 4 | (kFormat == F::mono12p ? first >> 8 : first & 15);
      words[3 * pair + 2] = second >> 4;
    }
  } else if constexpr (kFormat == F::u16be || kFormat == F::i16be) {
    for (std::size_t i = 0; i < count; ++i) words[i] = __builtin_bswap16(word(i));
  } else {
    for (std::size_t i = 0; i < count; ++i) words[i] = static_cast<Word<kFormat>>(word(i));
  }
}

}  // namespace

Simulator::Simulator(const FrameShape& frame, const ScanShape& scan, const Optics& optics)
    : frame_(frame),
      scene_(scan.groups_frames() || scan.reorders_lines() ? make_volume_scene(frame, scan, optics)
                                                           : make_drifting_scene(frame, optics)),
      noise_(kNoiseStarts + frame.values()),
      line_(frame.values()) {
  std::normal_distribution<float> counts(0, 3);
  for (auto& value : noise_) value = static_cast<std::int16_t>(std::lround(counts(random_)));
}

std::optional<FrameHeader> Simulator::read(std::byte* payload, const Wakeup& /*stop*/) {
  scene_->start_frame(frames_made_);
  for (int line = 0; line < frame_.lines; ++line) {
    const std::int16_t* const clean = scene_->line(line);
    std::transform(clean, clean + line_.size(), &noise_[random_() % kNoiseStarts], line_.begin(),
                   std::plus<>());
    with_format(frame_.format, [&](auto format) {
      encode<decltype(format)::value>(line_, frame_.shift, payload + line * frame_.line_bytes());
    });
  }
  FrameHeader header;
  header.sequence = frames_made_++;
  header.source_ns = monotonic_ns();
  return header;
}

}  // namespace spectrad
