#include "offline/files/arrays/block_array.hpp"

#include <algorithm>
#include <cstring>

namespace spectrad {
namespace {

Block block_around(const Shape& shape, std::uint64_t item, std::uint64_t most_items) {
  Block block;
  block.items = 1;
  std::uint64_t stride = count_items(shape);
  for (const std::uint64_t length : shape) {
    stride /= length;
    const std::uint64_t depth = std::clamp<std::uint64_t>(most_items / stride, 1, length);
    const std::uint64_t start = item / stride % length / depth * depth;
    block.start.push_back(start);
    block.lengths.push_back(std::min(depth, length - start));
    block.first += start * stride;
    block.items *= block.lengths.back();
  }
  return block;
}

}  // namespace

BlockArray::BlockArray(ArrayInfo info, std::uint64_t most_block_items, const ArrayAddress* source)
    : ArrayFile(std::move(info)),
      most_block_items_(
          std::clamp<std::uint64_t>(most_block_items, 1, std::max<std::uint64_t>(items(), 1))) {
  if (source == nullptr) return;
  file_.emplace(source->path, source->progress);
  // A library shows no progress within a block, so a large one would look like a hung disk.
  if (most_block_items_ * this->info().type.bytes <= 4 * kDiskPieceBytes) {
    progress_ = source->progress;
  }
}

void BlockArray::check_is_whole() {
  if (items() > 0) load_block_at(0);
}

void BlockArray::read(std::uint64_t first, std::size_t count, std::byte* items) {
  const std::size_t item_bytes = info().type.bytes;
  while (count > 0) {
    if (first < block_.first || first >= block_.first + block_.items) load_block_at(first);
    const std::size_t some = std::min<std::uint64_t>(count, block_.first + block_.items - first);
    std::memcpy(items, buffer_.get() + (first - block_.first) * item_bytes, some * item_bytes);
    items += some * item_bytes;
    first += some;
    count -= some;
  }
}

void BlockArray::load_block_at(std::uint64_t item) {
  Shape shape = info().shape;
  if (info().fortran_order) std::reverse(shape.begin(), shape.end());
  if (!buffer_) buffer_ = allocate_host(most_block_items_ * info().type.bytes);
  const Block block = block_around(shape, item, most_block_items_);
  block_ = {};
  const BusyTimer::Scope timed(progress_);
  load(block, buffer_.get());
  // Some libraries read zeros past the end of a file.
  if (file_) file_->check_has_not_shrunk();
  block_ = block;
}

std::uint64_t block_items_for(std::uint64_t piece_items, std::size_t item_bytes) {
  const std::uint64_t piece =
      std::clamp<std::uint64_t>(piece_items, 1, kMaxBlockBytes / item_bytes);
  return std::max(piece, kDiskPieceBytes / item_bytes / piece * piece);
}

}  // namespace spectrad
