#include "offline/files/npy_frames.hpp"

namespace spectrad {

NpyType type_of_values(SampleFormat format) {
  const FormatTraits traits = traits_of(format);
  if (traits.bits % 8 != 0) return kByteType;
  const std::size_t bytes = traits.bits / 8;
  if (traits.number == FormatTraits::kFloat) {
    return {traits.components == 2 ? 'c' : 'f', bytes * traits.components, traits.big_endian};
  }
  return {traits.number == FormatTraits::kSigned ? 'i' : 'u', bytes, traits.big_endian};
}

bool pads_with_whole_items(const FrameShape& frame, const NpyType& type) {
  return (frame.header | frame.footer | frame.line_header | frame.line_footer) % type.bytes == 0;
}

bool has_axis_of_pairs(const FrameShape& frame, const NpyType& type) {
  const FormatTraits traits = traits_of(frame.format);
  return frame.is_bare() && traits.components == 2 && traits.group == 1 && !type.is_complex();
}

std::vector<std::uint64_t> axes_of_frame(const FrameShape& frame, const NpyType& type) {
  const Extents extents = frame.extents();
  if (is_one_row(frame)) return {frame.bytes() / type.bytes};
  if (has_axis_of_pairs(frame, type)) return {extents.rows, extents.columns, 2};
  return {extents.rows, frame.line_bytes() / type.bytes};
}

NpyArray spectra_array(const FrameShape& frame) {
  const NpyType values = type_of_values(frame.format);
  const NpyType type = pads_with_whole_items(frame, values) ? values : kByteType;
  return {type.dtype(), axes_of_frame(frame, type)};
}

}  // namespace spectrad
