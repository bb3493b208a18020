// The NumPy type and shape of one frame, as a recording has it.
#pragma once

#include "offline/files/npy.hpp"
#include "pipeline/frame_shape.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// Packed samples are bytes, and I/Q floats are complex numbers.
NpyType type_of_values(SampleFormat format);

/// Whether every header and footer is a whole number of such items.
bool pads_with_whole_items(const FrameShape& frame, const NpyType& type);

/// A frame's header or footer makes it a single row.
inline bool is_one_row(const FrameShape& frame) {
  return frame.header != 0 || frame.footer != 0;
}

/// Whether such items have a last axis of I and Q.
bool has_axis_of_pairs(const FrameShape& frame, const NpyType& type);

/// Lines x samples of all channels, and perhaps pairs. A line's header and footer lengthen its row.
std::vector<std::uint64_t> axes_of_frame(const FrameShape& frame, const NpyType& type);

/// A frame whose headers or footers are not whole values is bytes.
NpyArray spectra_array(const FrameShape& frame);

inline NpyArray result_array(const Extents& extents, ValueType type) {
  constexpr Names<ValueType, 4> kDtypes{{{"|u1", ValueType::u8},
                                         {"<u2", ValueType::u16},
                                         {"<f4", ValueType::f32},
                                         {"<c8", ValueType::c64}}};
  return {name_of(kDtypes, type), {extents.rows, extents.columns}};
}

}  // namespace spectrad
