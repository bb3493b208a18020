#pragma once

#include <optional>

#include "offline/files/arrays/array_file.hpp"
#include "offline/files/input_file.hpp"
#include "pipeline/buffer.hpp"

namespace spectrad {

/// The most of an array that is held at once, where its format can be read in parts.
inline constexpr std::size_t kMaxBlockBytes = std::size_t{64} << 20;

/// A box of an array whose items also follow one another: it has one index of the first axes, a
/// range of the next, and the whole of the rest.
struct Block {
  Shape start;
  Shape lengths;
  std::uint64_t first = 0;
  std::uint64_t items = 0;
};

/// An array that is best read a block at a time. It keeps the last one.
class BlockArray : public ArrayFile {
 public:
  /// Reads the first block.
  void check_is_whole() override;
  void read(std::uint64_t first, std::size_t count, std::byte* items) final;

 protected:
  /// `source` is the file that load() reads through a library, if it does.
  BlockArray(ArrayInfo info, std::uint64_t most_block_items, const ArrayAddress* source);

  /// A block's axes are the array's, from the slowest in the file to the fastest.
  virtual void load(const Block& block, std::byte* items) = 0;

 private:
  void load_block_at(std::uint64_t item);

  std::uint64_t most_block_items_;
  BusyTimer* progress_ = nullptr;
  std::optional<InputFile> file_;
  Block block_;
  Buffer buffer_{nullptr, nullptr};
};

/// How many items to read at once of an array that is stored in pieces of this many: whole pieces
/// up to kDiskPieceBytes, or else one piece, or else kMaxBlockBytes of it.
std::uint64_t block_items_for(std::uint64_t piece_items, std::size_t item_bytes);

}  // namespace spectrad
