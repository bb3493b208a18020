// The one interface to files that hold an array of numbers, whatever program wrote them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/busy_timer.hpp"
#include "offline/files/npy.hpp"

namespace spectrad {

using Shape = std::vector<std::uint64_t>;

/// Throws an Error at over 2^53 items.
std::uint64_t count_items(const Shape& shape);

struct ArrayInfo {
  /// What the axes mean, unless the settings say.
  enum class Convention {
    numpy,   ///< The last axis is samples, and the one before it lines.
    matlab,  ///< The first axis is samples, and the second lines.
    stream   ///< The axes are samples, channels and perhaps I/Q. Nothing marks a line.
  };

  /// For messages, such as "'<u2' (3, 4, 64)".
  std::string describe() const;
  /// Whether nothing in it marks a line.
  bool is_stream() const { return convention == Convention::stream || shape.size() == 1; }

  NpyType type;
  Shape shape;                 ///< As the program that wrote it shows it.
  bool fortran_order = false;  ///< Whether the first axis is the fastest in the file.
  Convention convention = Convention::numpy;
  std::optional<double> sample_rate{};  ///< In hertz, as is the next.
  std::optional<double> centre_frequency{};
  bool has_breaks = false;  ///< Whether the stream is known to skip samples or to be retuned.
};

/// The errors of this class and of open_array() leave the path to the caller.
class ArrayFile {
 public:
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;
  virtual ~ArrayFile() = default;

  const ArrayInfo& info() const { return info_; }
  std::uint64_t items() const { return items_; }

  /// Throws an Error if the file is cut short, or has damage that shows before it is all read.
  virtual void check_is_whole() = 0;

  /// Copies `count` items in the file's own order. They must lie within the array.
  virtual void read(std::uint64_t first, std::size_t count, std::byte* items) = 0;

 protected:
  explicit ArrayFile(ArrayInfo info) : info_(std::move(info)), items_(count_items(info_.shape)) {}

 private:
  ArrayInfo info_;
  std::uint64_t items_;
};

/// Where an array is.
struct ArrayAddress {
  std::string path;
  std::string dataset{};               ///< Empty for the file's only array.
  std::string key_prefix = "source.";  ///< What the user types before `dataset`.
  std::uint64_t offset = 0;            ///< Where the header of a .npy begins.
  BusyTimer* progress = nullptr;       ///< See InputFile.
};

/// Whether open_array() has a reader for this name's ending.
bool has_array_suffix(const std::string& path);

/// Reads only what describes the array. Throws an Error unless it is an array of numbers.
std::unique_ptr<ArrayFile> open_array(const ArrayAddress& address);

/// Opens a .npy, whatever its name.
std::unique_ptr<ArrayFile> open_npy(const ArrayAddress& address);

/// The other files that open_array() reads along with this one.
std::vector<std::string> companions_of(const std::string& path);

}  // namespace spectrad
