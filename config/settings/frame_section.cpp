#include <limits>

#include "common/base/text.hpp"
#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

KeyType a_sample_format() {
  std::vector<Name<int>> sigmf_names;
  for (const auto& format : kSampleFormats) {
    const char* const name = format_row(format.value).sigmf_name;
    if (name != nullptr) sigmf_names.push_back({name, static_cast<int>(format.value)});
  }
  return one_of(kSampleFormats) | one_of(sigmf_names, "SigMF's name for it");
}

void read_decoding(const Setting& section, FrameShape& frame) {
  const char* const name = name_of(kSampleFormats, frame.format);
  const FormatTraits traits = traits_of(frame.format);
  frame.shift = static_cast<int>(section["shift"].integer(0, traits.bits - 1));
  if (traits.number == FormatTraits::kFloat && frame.shift != 0) {
    section["shift"].expected(fmt::format("0, since frame.format {} cannot be shifted", name));
  }
  if (const Setting bits = section["bits"]; !bits.word()) {
    if (traits.number == FormatTraits::kFloat) {
      bits.expected(fmt::format("all, since frame.format {} has no integers", name));
    }
    const int most = frame.code_bits();
    const std::string accepted =
        fmt::format("all, or 1 to the {} that frame.format {} has after frame.shift", most, name);
    if (const auto count = bits.integer(1, most, accepted); count < most) frame.bits = count;
  }
  if (frame.swap_iq && traits.components != 2) {
    section["swap_iq"].refuse(fmt::format("this needs I/Q samples, but frame.format is {}", name));
  }
}

std::optional<int> read_channel(const Setting& setting, int channels) {
  if (setting.word()) return std::nullopt;
  return setting.integer(
      0, channels - 1,
      fmt::format("all, or a number from 0 that is less than frame.channels ({})", channels));
}

/// `whole` is the setting that says how many there are to choose from.
std::optional<IndexRange> read_kept(const Setting& setting, const Setting& whole, int count,
                                    int least) {
  if (setting.word()) return std::nullopt;
  const std::string accepted = fmt::format(
      "all, or [first, end] that keeps {} or more of {} ({}), counted from 0 and without `end`",
      least, whole.key(), count);
  if (!setting.is_list() || setting.node().children.size() != 2) setting.expected(accepted);
  constexpr int kAny = std::numeric_limits<int>::max() / 2;
  const auto bounds = setting.entries();
  const IndexRange kept{static_cast<int>(bounds[0].integer(-kAny, kAny, accepted)),
                        static_cast<int>(bounds[1].integer(-kAny, kAny, accepted))};
  if (kept.first < 0 || kept.end > count || kept.end - kept.first < least) {
    setting.refuse(fmt::format("expected {}, got [{}, {}]", accepted, kept.first, kept.end));
  }
  return kept;
}

void check_groups(const Setting& section, const FrameShape& frame) {
  const int group = traits_of(frame.format).group;
  if (std::int64_t{frame.samples} * frame.channels % group == 0) return;
  section["samples"].expected(
      fmt::format("{}{}, since frame.format {} packs samples in {}",
                  group == 2 ? "an even number" : "a multiple of 4",
                  frame.channels > 1 ? " when multiplied by frame.channels" : "",
                  name_of(kSampleFormats, frame.format), group == 2 ? "pairs" : "fours"));
}

}  // namespace

std::vector<Key> frame_keys() {
  constexpr int kMaxChannels = 65536;
  const KeyType bytes = a_whole_number(0, kMaxFrameBytes);
  const auto kept = [](int most) {
    return the_word("all") |
           a_pair("[first, end]", a_whole_number(0, most), a_whole_number(0, most));
  };
  return {
      {"lines", a_whole_number(1, kMaxLines), "1000", &FrameShape::lines, "Lines in a frame."},
      {"samples", a_whole_number(2, kMaxSamples), "2048", &FrameShape::samples,
       "Samples in one channel's line."},
      {"format", a_sample_format(), "u16le", &FrameShape::format,
       "How a sample is stored. The names with an `r` or an `_le` or `_be` are SigMF's."},
      {"shift",
       a_whole_number(0, 31),
       "0",
       {},
       "Integer samples are shifted right by so many bits, which must be fewer than they have."},
      {"bits",
       the_word("all") | a_whole_number(1, 32),
       "all",
       {},
       "So many low bits of an integer count, after `shift`. The highest is a signed format's "
       "sign."},
      {"swap_iq", a_flag(), "false", &FrameShape::swap_iq, "An I/Q sample has its Q first."},
      {"header", bytes, "0", &FrameShape::header, "Bytes before a frame's lines."},
      {"footer", bytes, "0", &FrameShape::footer, "Bytes after a frame's lines."},
      {"line_header", bytes, "0", &FrameShape::line_header, "Bytes before each line's samples."},
      {"line_footer", bytes, "0", &FrameShape::line_footer, "Bytes after each line's samples."},
      {"channels", a_whole_number(1, kMaxChannels), "1", &FrameShape::channels,
       "Channels in each line."},
      {"interleave", one_of(kInterleaves), "samples", &FrameShape::interleave,
       "Whether the channels' samples take turns, or their whole lines."},
      {"channel",
       the_word("all") | a_whole_number(0, kMaxChannels - 1),
       "all",
       {},
       "The channel to process."},
      {"keep_samples",
       kept(kMaxSamples),
       "all",
       {},
       "The samples to process, counted from 0 and without `end`."},
      {"keep_lines", kept(kMaxLines), "all", {}, "The lines to process, counted in the same way."},
      {"sample_rate", the_word("none") | a_number(1e-6, 1e15), "none", &FrameShape::sample_rate,
       "One channel's samples in a second. The axis is then in hertz, unless `axis` says "
       "otherwise."},
      {"centre_frequency", a_number(-1e15, 1e15), "0", &FrameShape::centre_frequency,
       "The frequency of bin 0, in hertz. It needs `sample_rate`."},
  };
}

FrameShape read_frame(const Setting& section, const std::optional<NamedArray>& file) {
  const LeftOut left_out{!section["lines"].given(), !section["samples"].given(),
                         !section["format"].given()};
  FrameShape frame;
  section.fill(frame);
  frame.channel = read_channel(section["channel"], frame.channels);
  if (file) take_frame_from(*file, left_out, section, frame);
  read_decoding(section, frame);
  if (frame.centre_frequency != 0 && !frame.sample_rate) {
    section["centre_frequency"].refuse("it needs frame.sample_rate, which is none");
  }
  frame.keep_samples = read_kept(section["keep_samples"], section["samples"], frame.samples, 2);
  frame.keep_lines = read_kept(section["keep_lines"], section["lines"], frame.lines, 1);
  check_groups(section, frame);
  if (frame.bytes() > kMaxFrameBytes) {
    section["lines"].refuse(fmt::format("with frame.samples{}, {}",
                                        frame.is_bare() ? "" : ", the headers and the footers",
                                        past_limit(frame.extents())));
  }
  return frame;
}

std::string past_limit(const Extents& frame) {
  return fmt::format("{} x {} makes {} bytes ({}) a frame; the limit is 1 GiB", frame.rows,
                     frame.columns, frame.bytes, format_bytes(frame.bytes));
}

}  // namespace spectrad::config
