#pragma once

#include <iostream>

#include "common/base/errors.hpp"
#include "offline/files/arrays.hpp"

namespace spectrad::ctl {

/// Returns a received frame's NumPy type and shape. The header does not say how spectra are coded,
/// so `format` must.
inline NpyArray received_array(const FrameHeader& header, SampleFormat format) {
  if (header.type != ValueType::spectra) return result_array(extents_of(header), header.type);
  const FrameShape shape{static_cast<int>(header.rows), static_cast<int>(header.columns), format};
  if (shape.bytes() != header.payload_bytes) {
    throw bad_call(
        "spectra of {} x {} in {} bytes are not {}; give --config or --set frame.format=...",
        header.rows, header.columns, header.payload_bytes, name_of(kSampleFormats, format));
  }
  std::cerr << "taking the spectra as " << name_of(kSampleFormats, format) << " (frame.format)\n";
  return spectra_array(shape);
}

}  // namespace spectrad::ctl
