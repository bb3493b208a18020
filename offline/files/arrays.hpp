// The NumPy type and shape of one frame.
#pragma once

#include "common/wire/npy.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// The shape is lines x samples. I/Q has a last axis of two, and packed samples stay bytes.
inline NpyArray spectra_array(const FrameShape& frame) {
  const auto lines = static_cast<std::uint64_t>(frame.lines);
  const auto samples = static_cast<std::uint64_t>(frame.samples);
  switch (frame.format) {
    case SampleFormat::u16le: return {"<u2", {lines, samples}};
    case SampleFormat::u16be: return {">u2", {lines, samples}};
    case SampleFormat::i16le: return {"<i2", {lines, samples}};
    case SampleFormat::i16be: return {">i2", {lines, samples}};
    case SampleFormat::f32le: return {"<f4", {lines, samples}};
    case SampleFormat::ci16le: return {"<i2", {lines, samples, 2}};
    case SampleFormat::cu8: return {"|u1", {lines, samples, 2}};
    default: return {"|u1", {lines, frame.line_bytes()}};
  }
}

inline NpyArray result_array(const Extents& extents, ValueType type) {
  constexpr Names<ValueType, 4> kDtypes{{{"|u1", ValueType::u8},
                                         {"<u2", ValueType::u16},
                                         {"<f4", ValueType::f32},
                                         {"<c8", ValueType::c64}}};
  return {name_of(kDtypes, type), {extents.rows, extents.columns}};
}

}  // namespace spectrad
