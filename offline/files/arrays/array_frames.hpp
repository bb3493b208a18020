// How frames of spectra lie in an array.
#pragma once

#include "offline/files/arrays/array_axes.hpp"
#include "pipeline/frame_shape.hpp"

namespace spectrad {

/// Which keys of `frame` the settings leave out.
struct LeftOut {
  bool lines;
  bool samples;
  bool format;
};

/// A frame's size as an array gives it, which may be past the limits of a FrameShape.
struct ArrayFrame {
  std::uint64_t lines;
  std::uint64_t samples;
  SampleFormat format;
};

/// An array, seen as frames of a certain shape. Its Errors name the key that it contradicts.
class ArrayFrames {
 public:
  ArrayFrames(ArrayInfo info, ArrayChoice choice, const FrameShape& frame);

  /// Takes what is left out from the array, as far as it can. The rest is as in the frame, and so
  /// are the lines where all of them would make a frame of over 64 MiB or `most_lines`.
  ArrayFrame fill_in(const LeftOut& left_out, std::uint64_t most_lines) const;

  /// Throws an Error unless the array holds such frames.
  void check() const;

  /// The array's own type, or floats if it is to be converted.
  const NpyType& type() const { return type_; }

  /// The array's axes in the order of the frames' bytes.
  const std::vector<std::size_t>& order() const { return order_; }

  /// Whether there is a row for each line, unlike in a stream of samples.
  bool has_lines() const;

 private:
  void name_axis_of_channels();
  void arrange_named_axes();
  Shape rows() const;
  bool is_recording_of_frame() const;
  bool type_suits() const;
  bool may_have_axis_of_channels() const;
  ArrayFrame fill_in_size(const LeftOut& left_out, std::uint64_t most_lines) const;
  void check_named_axes() const;
  void check_rows() const;
  [[noreturn]] void refuse(const std::string& why) const;

  ArrayInfo info_;
  ArrayChoice choice_;
  FrameShape frame_;
  NpyType type_;
  NamedAxes axes_;
  std::vector<std::size_t> order_;
  Shape shape_;  // As a recording would have it: frames, lines, all of a line's samples, and pairs.
};

}  // namespace spectrad
