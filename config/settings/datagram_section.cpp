// source.datagram, which describes another maker's datagrams.
#include <algorithm>
#include <charconv>
#include <numeric>

#include "config/settings/sections.hpp"

namespace spectrad::config {
namespace {

constexpr Names<StreamCounter::Order, 2> kCounterOrders{
    {{"little", StreamCounter::Order::little}, {"big", StreamCounter::Order::big}}};
constexpr Names<StreamCounter::Unit, 2> kCounterUnits{
    {{"bytes", StreamCounter::Unit::bytes}, {"datagrams", StreamCounter::Unit::datagrams}}};
constexpr Names<StreamFormat::Timestamp, 2> kTimestamps{
    {{"none", StreamFormat::Timestamp::none}, {"vita49", StreamFormat::Timestamp::vita49}}};

/// Bits are usually written in hexadecimal, as in 0xf0.
std::uint64_t read_bits(const Setting& setting) {
  const std::string text = setting.text();
  if (text.rfind("0x", 0) == 0) {
    std::uint64_t bits = 0;
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + 2, end, bits, 16);
    if (parsed.ec != std::errc() || parsed.ptr != end || bits > kLargestCount) setting.expected();
    setting.rewrite(std::to_string(bits));
  }
  return setting.integer();
}

std::uint64_t read_counter_mask(const Setting& setting, const Setting& bytes, std::uint64_t field) {
  const std::uint64_t mask = read_bits(setting);
  const std::uint64_t lowest = mask & (~mask + 1);
  if (mask > field || ((mask + lowest) & mask) != 0) {
    setting.refuse(fmt::format("expected neighbouring bits within {}, such as 0xf, got {:#x}",
                               bytes.key(), mask));
  }
  return mask;
}

StreamCounter read_stream_counter(const Setting& section, const Setting& header, int header_bytes) {
  StreamCounter counter;
  section.fill(counter);
  if (!section["mask"].word()) {
    counter.mask = read_counter_mask(section["mask"], section["bytes"], counter.used_bits());
  }
  if (const Setting first = section["first"]; !first.word()) {
    const auto highest =
        static_cast<std::int64_t>(std::min<std::uint64_t>(counter.highest(), kLargestCount));
    counter.first =
        first.integer(0, highest, fmt::format("auto, or a whole number from 0 to {}", highest));
  }
  if (counter.at + counter.bytes > header_bytes) {
    section.refuse(fmt::format("{} bytes at {} do not lie inside the {} of {}", counter.bytes,
                               counter.at, header_bytes, header.key()));
  }
  if (counter.first.value_or(0) != 0 && counter.counts == StreamCounter::Unit::bytes) {
    section["first"].refuse(
        fmt::format("bytes count from 0; this needs {}: datagrams", section["counts"].key()));
  }
  return counter;
}

StreamMatch read_stream_match(const Setting& section, const Setting& header, int header_bytes) {
  StreamMatch match;
  section.fill(match);
  match.mask = read_bits(section["mask"]);
  match.value = read_bits(section["value"]);
  if (match.at >= header_bytes) {
    section["at"].refuse(fmt::format("byte {} does not lie inside the {} of {}", match.at,
                                     header_bytes, header.key()));
  }
  if ((match.value & ~match.mask) != 0) {
    section["value"].refuse(fmt::format("{:#x} has bits outside {} ({:#x}), so nothing would match",
                                        int{match.value}, section["mask"].key(), int{match.mask}));
  }
  return match;
}

/// Headers, crops and channels that take turns by lines all need the sender's own frames.
std::optional<StreamSampling> sampling_of(const FrameShape& frame) {
  if (!frame.sample_rate || !frame.is_bare() || frame.keep_lines || frame.keep_samples ||
      (frame.channels > 1 && frame.interleave == Interleave::lines)) {
    return std::nullopt;
  }
  const int group =
      traits_of(frame.format).group / std::gcd(traits_of(frame.format).group, frame.channels);
  return StreamSampling{*frame.sample_rate, group,
                        static_cast<int>(frame.sample_bytes() * group / frame.samples)};
}

void check_timestamp(const Setting& section, const StreamFormat& format) {
  if (format.timestamp == StreamFormat::Timestamp::none) return;
  if (!format.counter || !format.counter->is_short()) {
    section["timestamp"].refuse(fmt::format(
        "it needs a {} of datagrams with a mask of under 8 bits", section["counter"].key()));
  }
  if (!format.sampling) {
    section["timestamp"].refuse(
        "it needs frame.sample_rate, and a frame with no headers, footers, crops or channels that "
        "take turns by lines");
  }
}

}  // namespace

std::vector<Key> datagram_keys() {
  const KeyType offset = a_whole_number(0, kMaxDatagramBytes - 1);
  const std::vector<Key> counter{
      {"at", offset, "0", &StreamCounter::at, "The counter's offset in the header."},
      {"bytes", a_whole_number(1, 8), "4", &StreamCounter::bytes,
       "The width of the counter's field."},
      {"mask",
       the_word("all") | a_whole_number(1),
       "all",
       {},
       "The counter's bits in that field, such as `0xf`. It wraps at their width."},
      {"order", one_of(kCounterOrders), "little", &StreamCounter::order,
       "The counter's byte order."},
      {"counts", one_of(kCounterUnits), "bytes", &StreamCounter::counts,
       "`bytes` is how many came before this piece, headers left out. `datagrams` numbers pieces "
       "of equal size."},
      {"first",
       the_word("auto") | a_whole_number(0),
       "auto",
       {},
       "With `datagrams`, the number of the stream's first piece. `auto` is 0 or 1, whichever the "
       "stream begins with."},
  };
  const KeyType match = a_section(
      {{"at", offset, "0", &StreamMatch::at, "The offset of one byte of the header."},
       {"mask", a_whole_number(1, UINT8_MAX), "255", {}, "The bits of it that are compared."},
       {"value", a_whole_number(0, UINT8_MAX), "0", {}, "What those bits must be."}},
      "a map such as {at: 0, mask: 0xf0, value: 0x10}");
  return {
      {"header", offset, "0", &StreamFormat::header,
       "Bytes before each datagram's piece of the stream."},
      {"footer", offset, "0", &StreamFormat::footer, "Bytes after that piece."},
      {"match",
       the_word("none") | match | a_list("a list of such maps", match),
       "none",
       {},
       "What marks the stream's datagrams. Others are passed over, and counted apart."},
      {"counter",
       the_word("none") |
           a_section(counter, "a map such as {at: 4, bytes: 6, order: little, counts: bytes}"),
       "none",
       {},
       "The field of that header which says where the piece belongs."},
      {"timestamp", one_of(kTimestamps), "none", &StreamFormat::timestamp,
       "`vita49` reads that standard's time stamp, which shows how often a counter of a few bits "
       "has wrapped. It needs `frame.sample_rate`."},
  };
}

std::optional<StreamFormat> read_stream_format(const Setting& setting, const FrameShape& frame) {
  if (setting.word()) return std::nullopt;
  StreamFormat format;
  setting.fill(format);
  if (!setting["counter"].word()) {
    format.counter = read_stream_counter(setting["counter"], setting["header"], format.header);
  }
  if (const Setting match = setting["match"]; !match.word()) {
    for (const Setting& entry : match.is_list() ? match.entries() : std::vector{match}) {
      format.matches.push_back(read_stream_match(entry, setting["header"], format.header));
    }
  }
  if (format.header + format.footer >= static_cast<int>(kMaxDatagramBytes)) {
    setting["footer"].refuse(fmt::format("with {}, it leaves none of a datagram's {} bytes",
                                         setting["header"].key(), kMaxDatagramBytes));
  }
  format.sampling = sampling_of(frame);
  check_timestamp(setting, format);
  return format;
}

}  // namespace spectrad::config
