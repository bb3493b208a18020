// The reader of each kind of array file, and what they share.
#pragma once

#include <optional>

#include "offline/files/arrays/array_file.hpp"
#include "offline/files/input_file.hpp"

namespace spectrad {

std::unique_ptr<ArrayFile> open_hdf5(const ArrayAddress& address);
std::unique_ptr<ArrayFile> open_matlab(const ArrayAddress& address);
std::unique_ptr<ArrayFile> open_sigmf(const ArrayAddress& address);
std::unique_ptr<ArrayFile> open_tiff(const ArrayAddress& address);
std::unique_ptr<ArrayFile> open_wav(const ArrayAddress& address);

/// A .mat of version 7.3 is an HDF5 file. Returns null for any other.
std::unique_ptr<ArrayFile> open_matlab_hdf5(const ArrayAddress& address);

/// An array whose items lie in one piece of a regular file. They are read with no copy between.
class BareArray : public ArrayFile {
 public:
  BareArray(InputFile file, std::uint64_t start, ArrayInfo info)
      : ArrayFile(std::move(info)), file_(std::move(file)), start_(start) {}

  void check_is_whole() override;
  void read(std::uint64_t first, std::size_t count, std::byte* items) final;

 protected:
  std::uint64_t start() const { return start_; }
  std::uint64_t items_held() const;

 private:
  InputFile file_;
  std::uint64_t start_;
};

/// One of the things in a file that has several.
struct Dataset {
  std::string name;
  Shape shape{};
  std::string obstacle{};  ///< What it is instead of an array of numbers, such as "text".
};

/// A file with more is refused, unless the settings name one.
inline constexpr std::size_t kMaxDatasets = 100'000;

/// Returns the index of the one that the address names, or else of the only array with several
/// numbers. Otherwise the Error lists them.
std::size_t choose_dataset(const std::vector<Dataset>& datasets, const ArrayAddress& address);

/// A compressed chunk, strip or tile is unpacked whole. Throws an Error if it is over 256 MiB.
void check_piece_size(const char* piece, std::uint64_t items, std::size_t item_bytes);

}  // namespace spectrad
