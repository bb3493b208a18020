// The header of OCTproZ's socket stream extension.
#pragma once

#include <boost/endian/arithmetic.hpp>

#include "common/wire/header.hpp"

namespace spectrad {

struct OctprozHeader {
  boost::endian::big_uint32_t magic = 299792458;
  boost::endian::big_uint32_t payload_bytes = 0;
  boost::endian::big_uint16_t columns = 0;
  boost::endian::big_uint16_t rows = 0;
  boost::endian::big_uint8_t bits = 0;
  boost::endian::big_uint64_t timestamp =
      0;  ///< Optional, and nothing on the wire says if it is there.
};

static_assert(sizeof(OctprozHeader) == 21);

constexpr bool is_octproz(Framing framing) {
  return framing == Framing::octproz || framing == Framing::octproz_stamped;
}

/// How much of a header goes on the wire.
constexpr std::size_t header_bytes_of(Framing framing) {
  switch (framing) {
    case Framing::native: return sizeof(FrameHeader);
    case Framing::octproz: return offsetof(OctprozHeader, timestamp);
    case Framing::octproz_stamped: return sizeof(OctprozHeader);
    default: return 0;
  }
}

/// Throws an Error unless this header can describe such frames.
void check_octproz_fits(const Extents& extents);

/// Its time stamp is the frame's Unix time in milliseconds.
OctprozHeader to_octproz(const FrameHeader& header);

/// How many frames follow. Throws an Error, with what was expected and what came, unless they are
/// of this size.
std::uint64_t count_octproz_frames(const OctprozHeader& header, const Extents& expected,
                                   Framing framing, bool is_first);

}  // namespace spectrad
