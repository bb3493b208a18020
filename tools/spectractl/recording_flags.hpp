// How the commands that save frames choose a file, and the array that it holds.
#pragma once

#include <iostream>
#include <string>

#include "common/base/errors.hpp"
#include "config/settings/command_line.hpp"
#include "offline/files/npy_frames.hpp"
#include "offline/files/recording/recording.hpp"

namespace spectrad::ctl {

/// Returns a received frame's NumPy type and shape. A header of spectra does not say where their
/// headers and footers are, and may not name their format, so `configured` must.
inline NpyArray received_array(const FrameHeader& header, const FrameShape& configured) {
  if (header.type != ValueType::spectra) return result_array(extents_of(header), header.type);
  const bool names_format = header.format() != SampleFormat::unknown;
  const SampleFormat format = names_format ? header.format() : configured.format;
  FrameShape shape = configured;
  shape.format = format;
  if (shape.extents() != extents_of(header)) {
    shape = {static_cast<int>(header.rows), static_cast<int>(header.columns), format};
  }
  if (shape.bytes() != header.payload_bytes) {
    throw bad_call("spectra of {} x {} in {} bytes are not plain {}; give --config{}", header.rows,
                   header.columns, header.payload_bytes, name_of(kSampleFormats, format),
                   names_format ? " with their frame" : " or --set frame.format=...");
  }
  if (!names_format) {
    std::cerr << "taking the spectra as " << name_of(kSampleFormats, format) << " (frame.format)\n";
  }
  return spectra_array(shape);
}

/// The flags that say where and how a command saves frames.
struct RecordingFlags {
  /// Adds --output, and the flags below.
  void add_flags(CommandLine& line);
  /// Adds --framing, --overwrite and --no-side-files.
  void add_format_flags(CommandLine& line);

  Overwrite overwriting() const { return {overwrite, "add --overwrite"}; }

  /// Throws an Error if no such recording can be made.
  Recording::Options options() const;

  std::string output;
  std::string framing;
  bool overwrite = false;
  bool no_side_files = false;
};

/// Throws an Error if the recording cannot hold values of this type.
void check_can_hold(const Recording::Options& recording, ValueType type);

}  // namespace spectrad::ctl
