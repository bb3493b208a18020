#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "spectrad/values.hpp"

namespace spectrad {

/// How the samples of spectra are stored, as `frame.format` names it. The numbers go on the wire.
enum class SampleFormat : std::uint8_t {
  unknown = 0,
  u8 = 1,
  i8 = 2,
  u16le = 3,
  u16be = 4,
  i16le = 5,
  i16be = 6,
  u32le = 7,
  i32le = 8,
  f32le = 9,
  mono10p = 10,
  mono12p = 11,
  mono12packed = 12,
  cu8 = 13,
  ci8 = 14,
  cu16le = 15,
  ci16le = 16,
  ci16be = 17,
  cf32le = 18,
  ci16le_iiqq = 19,
  ci16le_iiiiqqqq = 20,
  u32be = 21,
  i32be = 22,
  f32be = 23,
  f64le = 24,
  f64be = 25,
  cu16be = 26,
  cu32le = 27,
  cu32be = 28,
  ci32le = 29,
  ci32be = 30,
  cf32be = 31,
  cf64le = 32,
  cf64be = 33
};

/// Steps that change what a result's rows and values mean. Each is a bit of one byte of the header.
enum class ResultFlag : std::uint8_t {
  averaged = 1,      ///< A row comes from several lines.
  projected = 2,     ///< A row is a place, and a column is a row of its cross-section.
  decorrelation = 4  ///< The values are no magnitudes, but lie from 0 to 1.
};

enum class EngineKind : std::uint8_t { cpu = 0, cufft = 1, fused = 2 };

/// How frames are laid on a stream: bare payloads, each behind a FrameHeader, or behind OCTproZ's
/// header, without or with its time stamp.
enum class Framing { raw, native, octproz, octproz_stamped };

/// The native header, laid out exactly as on the wire. docs/protocol.md explains each field.
struct FrameHeader {
  std::array<char, 4> magic{'S', 'P', 'C', 'T'};
  std::uint16_t version = 1;
  std::uint16_t header_bytes = 160;
  std::uint64_t payload_bytes = 0;
  std::uint64_t sequence = 0;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  ValueType type = ValueType::spectra;
  Scale scale = Scale::linear;
  EngineKind engine = EngineKind::cpu;
  SampleFormat sample_format = SampleFormat::unknown;
  std::uint32_t first_bin = 0;
  std::uint32_t generation = 0;
  std::uint32_t dropped = 0;
  std::uint64_t source_ns = 0;
  std::uint64_t first_byte_ns = 0;
  std::uint64_t received_ns = 0;
  std::uint64_t started_ns = 0;
  std::uint64_t done_ns = 0;
  std::uint64_t published_ns = 0;
  std::uint64_t wall_ns = 0;
  std::array<float, 2> range{};
  std::uint32_t upload_ns = 0;
  std::uint32_t compute_ns = 0;
  std::uint32_t download_ns = 0;
  std::uint32_t fft_size = 0;
  std::uint64_t tag = 0;
  std::uint64_t stream_id = 0;
  std::uint64_t volume_number = 0;
  std::uint32_t place_number = 0;
  ValueKind value_kind = ValueKind::magnitude;
  std::uint8_t flags = 0;
  std::uint16_t repeat_count = 0;

  /// The format of spectra. Results have `unknown`, and so do spectra whose sender named none.
  SampleFormat format() const { return sample_format; }
  /// The frame's volume and place in a scan, which are 0 if the daemon has no `scan`.
  std::uint64_t volume() const { return volume_number; }
  std::uint32_t place() const { return place_number; }
  ValueKind value() const { return value_kind; }
  bool has(ResultFlag flag) const { return (flags & static_cast<std::uint8_t>(flag)) != 0; }
  /// How many frames of each place were combined into this result, or 0 if they were not.
  std::uint16_t repeats() const { return repeat_count; }

  void add(ResultFlag flag) { flags |= static_cast<std::uint8_t>(flag); }
};

static_assert(sizeof(FrameHeader) == 160);
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the wire is little-endian");

}  // namespace spectrad
