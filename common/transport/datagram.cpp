#include "common/transport/datagram.hpp"

#include <algorithm>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {

Piece parse_datagram(const std::byte* datagram, std::size_t bytes, std::uint64_t frame_bytes) {
  constexpr DatagramHeader kExpected;
  DatagramHeader header;
  if (bytes <= sizeof header) throw fault("expected over {} bytes, got {}", sizeof header, bytes);
  std::memcpy(static_cast<void*>(&header), datagram, sizeof header);
  if (header.magic != kExpected.magic) {
    throw fault("expected the magic 'SPCU', got {}; another maker's datagrams need source.datagram",
                in_quotes({header.magic.data(), header.magic.size()}));
  }
  if (header.version != kExpected.version) {
    throw fault("expected version {}, got {}", kExpected.version, header.version);
  }
  if (header.header_bytes < sizeof header || header.header_bytes >= bytes) {
    throw fault("expected a header of {} to {} bytes, got {}", sizeof header, bytes - 1,
                header.header_bytes);
  }
  if (header.frame_bytes != frame_bytes) {
    throw fault("expected a frame of {} bytes, got {}", frame_bytes, header.frame_bytes);
  }
  const std::size_t piece_bytes = bytes - header.header_bytes;
  if (header.offset + piece_bytes > frame_bytes) {
    throw fault("expected a piece within {} bytes, got {} at offset {}", frame_bytes, piece_bytes,
                header.offset);
  }

  ShapedDatagramHeader shaped;
  if (header.header_bytes >= sizeof shaped) {
    std::memcpy(static_cast<void*>(&shaped), datagram, sizeof shaped);
  }
  FrameHeader frame;
  frame.payload_bytes = frame_bytes;
  frame.rows = shaped.rows;
  frame.columns = shaped.columns;
  frame.sample_format = shaped.format;
  return {header, frame, datagram + header.header_bytes, static_cast<std::uint32_t>(piece_bytes)};
}

namespace {

/// Compares the magic, the version and the header's size, which samples will not match by chance.
bool is_native_datagram(std::string_view datagram) {
  const auto begins_as = [&](const DatagramHeader& header) {
    return datagram.size() > header.header_bytes &&
           std::memcmp(datagram.data(), &header, offsetof(DatagramHeader, sequence)) == 0;
  };
  return begins_as(DatagramHeader()) || begins_as(ShapedDatagramHeader());
}

std::uint64_t read_field(std::string_view header, int at, int bytes,
                         StreamCounter::Order order = StreamCounter::Order::big) {
  std::uint64_t value = 0;
  for (int i = 0; i < bytes; ++i) {
    const int index = order == StreamCounter::Order::big ? i : bytes - 1 - i;
    value = value << 8 | static_cast<std::uint8_t>(header[at + index]);
  }
  return value;
}

std::uint64_t read_count(std::string_view header, const StreamCounter& counter) {
  const std::uint64_t field = read_field(header, counter.at, counter.bytes, counter.order);
  return ((field >> counter.shift()) - counter.first.value_or(0)) & counter.highest();
}

/// A VITA 49 packet's first word says which fields follow it: a stream ID, a class ID, whole
/// seconds, and their fraction.
long double read_vita49_time(std::string_view header, double sample_rate) {
  constexpr std::uint64_t kSampleCount = 1;
  constexpr std::uint64_t kPicoseconds = 2;
  const std::uint64_t word = header.size() >= 4 ? read_field(header, 0, 4) : 0;
  const bool has_stream_id = (word >> 28 & 1) != 0;
  const bool has_class_id = (word >> 27 & 1) != 0;
  const int seconds_bytes = (word >> 22 & 3) != 0 ? 4 : 0;
  const std::uint64_t fraction_kind = word >> 20 & 3;
  const int at = 4 + (has_stream_id ? 4 : 0) + (has_class_id ? 8 : 0);
  if ((fraction_kind != kSampleCount && fraction_kind != kPicoseconds) ||
      at + seconds_bytes + 8 > static_cast<int>(header.size())) {
    throw fault(
        "source.datagram.timestamp expects a time in picoseconds or samples within the {} bytes of "
        "source.datagram.header, but the packet begins with {:#010x}",
        header.size(), word);
  }
  const auto fraction = static_cast<long double>(read_field(header, at + seconds_bytes, 8));
  return static_cast<long double>(read_field(header, at, seconds_bytes)) +
         fraction / (fraction_kind == kPicoseconds ? 1e12 : sample_rate);
}

}  // namespace

bool belongs_to_stream(std::string_view datagram, const StreamFormat& format) {
  return std::all_of(format.matches.begin(), format.matches.end(), [&](const StreamMatch& match) {
    return match.at < static_cast<int>(datagram.size()) &&
           (read_field(datagram, match.at, 1) & match.mask) == match.value;
  });
}

StreamPiece parse_stream_datagram(std::string_view datagram, const StreamFormat& format) {
  const std::size_t padding = format.header + format.footer;
  if (datagram.size() <= padding) {
    throw fault("expected over the {} bytes of source.datagram.header{}, got {}", padding,
                format.footer > 0 ? " and footer" : "", datagram.size());
  }
  if (is_native_datagram(datagram)) {
    throw fault("it has spectrad's own header, which needs source.datagram: none");
  }
  const std::string_view data = datagram.substr(format.header, datagram.size() - padding);
  if (!format.counter) return {0, data};

  const StreamCounter& counter = *format.counter;
  if (counter.counts == StreamCounter::Unit::bytes && data.size() > counter.highest() / 2) {
    throw fault(
        "expected a piece of up to {} bytes, half the range of source.datagram.counter, got {}",
        counter.highest() / 2, data.size());
  }
  StreamPiece piece{read_count(datagram, counter), data};
  if (format.timestamp == StreamFormat::Timestamp::vita49) {
    piece.seconds =
        read_vita49_time(datagram.substr(0, format.header), format.sampling.value().rate);
  }
  return piece;
}

}  // namespace spectrad
