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
    default: return {"|u1", {lines, frame.line_bytes()}};
  }
}

inline NpyArray magnitudes_array(const Extents& extents, ValueType type) {
  const char* dtype = type == ValueType::u8 ? "|u1" : type == ValueType::u16 ? "<u2" : "<f4";
  return {dtype, {extents.rows, extents.columns}};
}

}  // namespace spectrad
