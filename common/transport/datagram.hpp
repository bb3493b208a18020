// The headers of our own datagrams, and of other makers'.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "spectrad/frame_header.hpp"

namespace spectrad {

inline constexpr std::size_t kMaxDatagramBytes = 65507;

/// The header before each piece of a frame on UDP.
struct DatagramHeader {
  std::array<char, 4> magic{'S', 'P', 'C', 'U'};
  std::uint16_t version = 1;
  std::uint16_t header_bytes = 40;
  std::uint64_t sequence = 0;
  std::uint32_t offset = 0;
  std::uint32_t frame_bytes = 0;
  std::uint64_t source_ns = 0;
  std::uint64_t tag = 0;
};

static_assert(sizeof(DatagramHeader) == 40);

/// A longer header that also names the frame's shape and format, as our own senders do.
struct ShapedDatagramHeader : DatagramHeader {
  ShapedDatagramHeader() { header_bytes = sizeof *this; }

  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  SampleFormat format = SampleFormat::unknown;
  std::array<std::uint8_t, 7> zeros{};
};

static_assert(sizeof(ShapedDatagramHeader) == 56);

struct Piece {
  DatagramHeader header;
  FrameHeader frame;  ///< Has only the frame's extents and format, as far as they are named.
  const std::byte* data;
  std::uint32_t bytes;
};

/// Throws an Error that says what was expected and what came, unless the datagram is a piece of a
/// frame of `frame_bytes`.
Piece parse_datagram(const std::byte* datagram, std::size_t bytes, std::uint64_t frame_bytes);

// Other makers' datagrams: an endless stream of frames, cut into pieces wherever the sender likes.

/// The field of a datagram's header that says where in the stream its piece belongs.
struct StreamCounter {
  enum class Order { little, big };
  enum class Unit { bytes, datagrams };

  /// The counter's bits in its field.
  std::uint64_t used_bits() const { return mask.value_or(UINT64_MAX >> (64 - 8 * bytes)); }
  int shift() const { return __builtin_ctzll(used_bits()); }
  /// The largest value, after which it wraps to 0.
  std::uint64_t highest() const { return used_bits() >> shift(); }

  /// Whether it wraps so soon that a late datagram cannot be told from one after a loss.
  bool is_short() const { return counts == Unit::datagrams && highest() < UINT8_MAX; }

  /// Whether the stream's own start has to show if it is numbered from 0 or from 1.
  bool finds_first() const { return counts == Unit::datagrams && !first; }

  int at = 0;
  int bytes = 4;  ///< From 1 to 8.
  Order order = Order::little;
  Unit counts = Unit::bytes;
  std::optional<std::uint64_t> first{};  ///< The number of a stream's first piece, if it is given.
  std::optional<std::uint64_t> mask{};   ///< A run of bits. Empty is the whole field.
};

/// What some bits of one byte must be in each of a stream's datagrams.
struct StreamMatch {
  int at = 0;
  std::uint8_t mask = UINT8_MAX;
  std::uint8_t value = 0;
};

/// Describes a stream that is only samples at a steady rate, and so has no frames of its own.
struct StreamSampling {
  double bytes_per_second() const { return rate * group_bytes / group; }

  double rate;      ///< In hertz.
  int group;        ///< So many samples are stored together, and cannot be parted.
  int group_bytes;  ///< Of all channels.
};

struct StreamFormat {
  enum class Timestamp { none, vita49 };

  int header = 0;  ///< The counter, the matches and the time stamp lie inside it.
  std::optional<StreamCounter> counter;
  int footer = 0;
  std::vector<StreamMatch> matches{};
  Timestamp timestamp = Timestamp::none;  ///< Any other needs `sampling`.
  std::optional<StreamSampling> sampling{};
};

struct StreamPiece {
  std::uint64_t count = 0;  ///< The counter less any given `first`, wrapped. 0 with no counter.
  std::string_view data;
  /// The time of its first sample. A double would resolve today's date only to 0.2 microseconds.
  std::optional<long double> seconds{};
};

/// Whether a datagram is one of the stream's, and not of another kind that shares its port.
bool belongs_to_stream(std::string_view datagram, const StreamFormat& format);

/// Throws an Error that says what was expected and what came, unless the datagram holds a piece.
StreamPiece parse_stream_datagram(std::string_view datagram, const StreamFormat& format);

}  // namespace spectrad
