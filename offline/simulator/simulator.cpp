#include "offline/simulator/simulator.hpp"

#include <algorithm>
#include <cstring>

#include "common/base/clock.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kNoiseStarts = 1 << 16;

/// Stores `word(i)` for each of a line's `count` values, in the format's order of bytes and of I/Q.
template <class Bits, class WordOf>
void put_words(FormatTraits traits, int count, WordOf word, std::byte* line) {
  auto* const words = reinterpret_cast<Unaligned<Bits>*>(line);
  if (traits.group == 1 && !traits.big_endian) {  // This loop vectorises.
    for (int i = 0; i < count; ++i) words[i].value = static_cast<Bits>(word(i));
    return;
  }
  for (int i = 0; i < count; ++i) {
    const auto bits = static_cast<Bits>(word(i));
    words[grouped_index(i, traits.group)].value = traits.big_endian ? byte_swapped(bits) : bits;
  }
}

template <class Real, class Bits>
void put_floats(FormatTraits traits, int count, const std::int16_t* values, std::byte* line) {
  const auto word = [=](int i) {
    const Real value = values[i];
    Bits bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
  };
  put_words<Bits>(traits, count, word, line);
}

void encode(const std::vector<std::int16_t>& codes, const FrameShape& frame, std::byte* line) {
  const FormatTraits traits = traits_of(frame.format);
  const std::int16_t* const values = codes.data();
  const int count = static_cast<int>(codes.size());
  if (traits.number == FormatTraits::kFloat) {
    if (traits.bits == 32) return put_floats<float, std::uint32_t>(traits, count, values, line);
    return put_floats<double, std::uint64_t>(traits, count, values, line);
  }

  // A format whose codes have under 12 bits keeps the top ones.
  const int bits = frame.code_bits() - (traits.number == FormatTraits::kSigned ? 1 : 0);
  const int lost = std::max(0, 12 - bits);
  const unsigned zero = traits.number == FormatTraits::kCentred ? 1U << (bits - 1) : 0;
  const auto word = [=, shift = frame.shift](int i) {
    return (static_cast<unsigned>(values[i] >> lost) + zero) << shift;
  };
  if (traits.bits == 8) return put_words<std::uint8_t>(traits, count, word, line);
  if (traits.bits == 16) return put_words<std::uint16_t>(traits, count, word, line);
  if (traits.bits == 32) return put_words<std::uint32_t>(traits, count, word, line);
  if (frame.format == SampleFormat::mono10p) {
    for (int first = 0; first < count; first += 4, line += 5) {
      std::uint64_t four = 0;
      for (int i = 0; i < 4; ++i) four |= std::uint64_t{word(first + i)} << 10 * i;
      std::memcpy(line, &four, 5);
    }
    return;
  }
  const bool low_first = frame.format == SampleFormat::mono12p;
  for (int i = 0; i < count; i += 2, line += 3) {
    const unsigned first = word(i);
    const unsigned second = word(i + 1);
    line[0] = static_cast<std::byte>(low_first ? first : first >> 4);
    line[1] = static_cast<std::byte>((second & 15) << 4 | (low_first ? first >> 8 : first & 15));
    line[2] = static_cast<std::byte>(second >> 4);
  }
}

FrameShape with_all_channels(FrameShape frame) {
  frame.channel.reset();
  return frame;
}

std::unique_ptr<Scene> make_scene(const FrameShape& frame, const ScanShape& scan,
                                  const Simulation& simulation) {
  const FrameShape kept{frame.kept_lines(), frame.kept_samples(), frame.format};
  if (simulation.scene == SceneKind::radio) return make_radio_scene(kept);
  if (simulation.scene == SceneKind::radar) return make_radar_scene(kept);
  return scan.groups_frames() || scan.reorders_lines()
             ? make_volume_scene(kept, scan, simulation)
             : make_drifting_scene(kept, simulation.optics);
}

}  // namespace

Simulator::Simulator(const FrameShape& frame, const ScanShape& scan, const Simulation& simulation)
    : frame_(with_all_channels(frame)),
      scene_(make_scene(frame, scan, simulation)),
      noise_(kNoiseStarts + frame.kept_values()),
      line_(std::size_t{1} * frame.samples * frame.channels * components_of(frame.format)) {
  std::normal_distribution<float> counts(0, 3);
  for (auto& value : noise_) value = static_cast<std::int16_t>(std::lround(counts(random_)));
}

void Simulator::expose(const std::int16_t* clean, int channel) {
  const Unpacking place(frame_, channel);
  const std::int16_t* const noise = &noise_[random_() % kNoiseStarts];
  if (place.is_one_run()) {
    std::transform(clean, clean + place.values, noise, &line_[place.source_of(0)], std::plus<>());
    return;
  }
  for (int i = 0; i < place.values; ++i) {
    line_[place.source_of(i)] = static_cast<std::int16_t>(clean[i] + noise[i]);
  }
}

std::optional<FrameHeader> Simulator::read(std::byte* payload, const Wakeup& /*stop*/) {
  if (!frame_.is_bare() || frame_.keep_lines) std::memset(payload, 0, frame_.bytes());
  const OutputView lines = frame_.kept_lines_of(payload).from_byte(frame_.line_header);
  scene_->start_frame(frames_made_);
  for (int line = 0; line < frame_.kept_lines(); ++line) {
    const std::int16_t* const clean = scene_->line(line);
    for (int channel = 0; channel < frame_.channels; ++channel) expose(clean, channel);
    encode(line_, frame_, lines.row(line));
  }
  FrameHeader header;
  header.sequence = frames_made_++;
  header.source_ns = monotonic_ns();
  return header;
}

}  // namespace spectrad
