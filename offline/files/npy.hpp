// NumPy's .npy format: its types and its header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spectrad {

/// One of NumPy's types of integers, floats or complex numbers.
struct NpyType {
  char kind = 'u';  ///< 'u', 'i', 'f' or 'c'.
  std::size_t bytes = 1;
  bool big_endian = false;

  bool is_complex() const { return kind == 'c'; }

  /// The type of a complex number's real part, or else the type itself.
  NpyType part() const { return is_complex() ? NpyType{'f', bytes / 2, big_endian} : *this; }

  bool operator==(const NpyType& other) const {
    return kind == other.kind && bytes == other.bytes && big_endian == other.big_endian;
  }

  /// The spelling that numpy.save writes, such as "<f4".
  std::string dtype() const;
};

inline constexpr NpyType kByteType;

/// Reads any spelling that numpy.dtype takes on 64-bit Linux, such as ">u2", "d" or "uint16".
/// Returns nothing for other types, such as booleans, text or dates.
std::optional<NpyType> parse_npy_type(std::string_view dtype);

/// Converts `count` items to floats, of which a complex item gives two. Neither side needs to be
/// aligned. A long double is this host's, as it is for numpy.load.
void convert_to_floats(const NpyType& type, const std::byte* items, std::size_t count,
                       std::byte* floats);

/// What the header of a NumPy .npy file says.
struct NpyArray {
  std::string dtype;  ///< NumPy's type string, such as "<f4".
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;
};

/// npy_header_bytes() needs this much of a file's start.
inline constexpr std::size_t kNpyPreambleBytes = 12;

bool has_npy_suffix(const std::string& path);
bool starts_as_npy(std::string_view bytes);

/// The header is always 128 bytes long, so that it can be rewritten in place as a recording grows.
std::string encode_npy_header(const NpyArray& array);

/// Returns the offset of the data. This and parse_npy_header() throw an Error at anything but a
/// .npy file.
std::size_t npy_header_bytes(std::string_view preamble);

/// A type of numbers is returned as numpy.save spells it, whichever spelling the header has.
NpyArray parse_npy_header(std::string_view header);

/// Formats a shape as NumPy does, such as "(3, 1000, 2048)".
std::string format_shape(const std::vector<std::uint64_t>& shape);

}  // namespace spectrad
