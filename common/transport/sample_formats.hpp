// The table of sample formats. A format's NumPy type and its decoding follow from its row.
#pragma once

#include <cstddef>

#include "common/base/host_device.hpp"
#include "common/base/names.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

struct FormatTraits {
  enum Number {
    kUnsigned,
    kSigned,
    kCentred,  ///< Unsigned, with its zero at half of the highest code.
    kFloat
  };

  int bits;  ///< Of one value. An I/Q sample is two values.
  Number number;
  int components = 1;
  /// So many samples are stored together: packed into whole bytes, or all their I before their Q.
  int group = 1;
  bool big_endian = false;
};

struct FormatRow {
  const char* name;
  const char* sigmf_name;  ///< It is null where SigMF has the same name, or none.
  FormatTraits traits;
};

/// The table is a switch because a kernel cannot read an array of the host's.
SPECTRAD_HOST_DEVICE constexpr FormatRow format_row(SampleFormat format) {
  using F = SampleFormat;
  using T = FormatTraits;
  switch (format) {
    case F::u8: return {"u8", "ru8", {8, T::kUnsigned}};
    case F::i8: return {"i8", "ri8", {8, T::kSigned}};
    case F::u16le: return {"u16le", "ru16_le", {16, T::kUnsigned}};
    case F::u16be: return {"u16be", "ru16_be", {16, T::kUnsigned, 1, 1, true}};
    case F::i16le: return {"i16le", "ri16_le", {16, T::kSigned}};
    case F::i16be: return {"i16be", "ri16_be", {16, T::kSigned, 1, 1, true}};
    case F::u32le: return {"u32le", "ru32_le", {32, T::kUnsigned}};
    case F::i32le: return {"i32le", "ri32_le", {32, T::kSigned}};
    case F::f32le: return {"f32le", "rf32_le", {32, T::kFloat}};
    case F::mono10p: return {"mono10p", nullptr, {10, T::kUnsigned, 1, 4}};
    case F::mono12p: return {"mono12p", nullptr, {12, T::kUnsigned, 1, 2}};
    case F::mono12packed: return {"mono12packed", nullptr, {12, T::kUnsigned, 1, 2}};
    case F::cu8: return {"cu8", nullptr, {8, T::kCentred, 2}};
    case F::ci8: return {"ci8", nullptr, {8, T::kSigned, 2}};
    case F::cu16le: return {"cu16le", "cu16_le", {16, T::kCentred, 2}};
    case F::ci16le: return {"ci16le", "ci16_le", {16, T::kSigned, 2}};
    case F::ci16be: return {"ci16be", "ci16_be", {16, T::kSigned, 2, 1, true}};
    case F::cf32le: return {"cf32le", "cf32_le", {32, T::kFloat, 2}};
    case F::ci16le_iiqq: return {"ci16le_iiqq", nullptr, {16, T::kSigned, 2, 2}};
    case F::ci16le_iiiiqqqq: return {"ci16le_iiiiqqqq", nullptr, {16, T::kSigned, 2, 4}};
    case F::u32be: return {"u32be", "ru32_be", {32, T::kUnsigned, 1, 1, true}};
    case F::i32be: return {"i32be", "ri32_be", {32, T::kSigned, 1, 1, true}};
    case F::f32be: return {"f32be", "rf32_be", {32, T::kFloat, 1, 1, true}};
    case F::f64le: return {"f64le", "rf64_le", {64, T::kFloat}};
    case F::f64be: return {"f64be", "rf64_be", {64, T::kFloat, 1, 1, true}};
    case F::cu16be: return {"cu16be", "cu16_be", {16, T::kCentred, 2, 1, true}};
    case F::cu32le: return {"cu32le", "cu32_le", {32, T::kCentred, 2}};
    case F::cu32be: return {"cu32be", "cu32_be", {32, T::kCentred, 2, 1, true}};
    case F::ci32le: return {"ci32le", "ci32_le", {32, T::kSigned, 2}};
    case F::ci32be: return {"ci32be", "ci32_be", {32, T::kSigned, 2, 1, true}};
    case F::cf32be: return {"cf32be", "cf32_be", {32, T::kFloat, 2, 1, true}};
    case F::cf64le: return {"cf64le", "cf64_le", {64, T::kFloat, 2}};
    case F::cf64be: return {"cf64be", "cf64_be", {64, T::kFloat, 2, 1, true}};
    default: return {nullptr, nullptr, {8, T::kUnsigned}};
  }
}

SPECTRAD_HOST_DEVICE constexpr FormatTraits traits_of(SampleFormat format) {
  return format_row(format).traits;
}

SPECTRAD_HOST_DEVICE constexpr int bits_of(SampleFormat format) {
  return traits_of(format).bits;
}

SPECTRAD_HOST_DEVICE constexpr int components_of(SampleFormat format) {
  return traits_of(format).components;
}

/// The formats' numbers run from 1 with no gap.
constexpr std::size_t count_sample_formats() {
  std::size_t count = 0;
  while (format_row(static_cast<SampleFormat>(count + 1)).name != nullptr) ++count;
  return count;
}

constexpr Names<SampleFormat, count_sample_formats()> name_sample_formats() {
  Names<SampleFormat, count_sample_formats()> names{};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto format = static_cast<SampleFormat>(i + 1);
    names[i] = {format_row(format).name, format};
  }
  return names;
}

inline constexpr auto kSampleFormats = name_sample_formats();

}  // namespace spectrad
