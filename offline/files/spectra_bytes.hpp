#pragma once

#include <memory>
#include <optional>
#include <string>

#include "offline/files/arrays/array_axes.hpp"
#include "offline/files/input_file.hpp"
#include "pipeline/frame_shape.hpp"

namespace spectrad {

/// The bytes of one file's frames: the file's own, or its array's numbers in the frames' order and
/// type. Its memory does not depend on the file's length.
class SpectraBytes {
 public:
  /// Opens a file or a pipe as it is. See InputFile for `progress`, and for the errors.
  SpectraBytes(const std::string& path, BusyTimer* progress) : file_(path, progress) {}

  /// From now on the bytes are those of the file's array. Throws an Error unless that is whole and
  /// holds such frames.
  void take_array(const ArrayAddress& address, const ArrayChoice& choice, const FrameShape& frame);

  const InputFile& input() const { return file_; }

  /// Whether the file is an array with an axis of lines.
  bool has_lines() const { return has_lines_; }

  /// It is 0 for a pipe.
  std::uint64_t size() const {
    return array_ ? array_->items() * type_.bytes : file_.size().value_or(0);
  }

  /// As InputFile::read_some(). Of an array, both `position` and `bytes` must be whole items.
  std::size_t read_some(std::uint64_t position, void* data, std::size_t bytes);

 private:
  InputFile file_;
  std::unique_ptr<ArrayFile> array_;
  NpyType type_;  // As it is read.
  bool has_lines_ = false;
  std::vector<std::byte> unconverted_;
};

}  // namespace spectrad
