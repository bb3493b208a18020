#include "offline/files/arrays/reordered_array.hpp"

#include <algorithm>
#include <cstring>

namespace spectrad {
namespace {

class ReorderedArray final : public BlockArray {
 public:
  /// `strides` count the source's items from one index of each axis of `shape` to the next.
  ReorderedArray(std::unique_ptr<ArrayFile> source, const Shape& shape, Shape strides,
                 std::size_t block_bytes)
      : BlockArray({source->info().type, shape}, block_bytes / source->info().type.bytes, nullptr),
        source_(std::move(source)),
        strides_(std::move(strides)) {}

  void check_is_whole() override { source_->check_is_whole(); }

 private:
  /// One axis of a block.
  struct Walk {
    std::uint64_t length;
    std::uint64_t stride;      // In the source's items.
    std::uint64_t block_step;  // In the block's bytes.
    // If the gaps within this axis are worth reading through, the items from its first to its last.
    std::uint64_t span = 0;
  };

  void load(const Block& block, std::byte* items) override {
    // Reading through a gap of this size costs about as much as another system call.
    constexpr std::size_t kLongestGapBytes = 4096;
    walks_.clear();
    std::uint64_t first = 0;
    std::uint64_t block_step = block.items * item_bytes_;
    for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
      first += block.start[axis] * strides_[axis];
      block_step /= block.lengths[axis];
      if (block.lengths[axis] > 1)
        walks_.push_back({block.lengths[axis], strides_[axis], block_step});
    }
    if (walks_.empty()) return source_->read(first, 1, items);
    // The source is walked forwards, so that a compressed one is unpacked only once.
    std::sort(walks_.begin(), walks_.end(),
              [](const Walk& a, const Walk& b) { return a.stride > b.stride; });
    std::uint64_t span = 1;
    for (auto walk = walks_.rbegin(); walk != walks_.rend(); ++walk) {
      if ((walk->stride - span) * item_bytes_ > kLongestGapBytes) break;
      walk->span = span += (walk->length - 1) * walk->stride;
    }
    gather(0, first, 0, items);
  }

  void gather(std::size_t level, std::uint64_t from, std::uint64_t read_up_to, std::byte* to) {
    const Walk walk = walks_[level];
    read_up_to = std::max(read_up_to, from + walk.span);
    const bool is_last = level + 1 == walks_.size();
    for (std::uint64_t i = 0; i < walk.length; ++i, from += walk.stride, to += walk.block_step) {
      if (is_last) {
        std::memcpy(to, source_item(from, read_up_to), item_bytes_);
      } else {
        gather(level + 1, from, read_up_to, to);
      }
    }
  }

  const std::byte* source_item(std::uint64_t index, std::uint64_t read_up_to) {
    constexpr std::size_t kWindowBytes = 1 << 18;
    if (index < window_first_ || index >= window_end_) {
      const std::uint64_t end =
          std::clamp(read_up_to, index + 1, index + kWindowBytes / item_bytes_);
      window_.resize((end - index) * item_bytes_);
      source_->read(index, end - index, window_.data());
      window_first_ = index;
      window_end_ = end;
    }
    return &window_[(index - window_first_) * item_bytes_];
  }

  std::unique_ptr<ArrayFile> source_;
  Shape strides_;
  std::size_t item_bytes_ = info().type.bytes;
  std::vector<Walk> walks_;
  std::vector<std::byte> window_;  // A cached run of the source, to save system calls.
  std::uint64_t window_first_ = 0;
  std::uint64_t window_end_ = 0;
};

}  // namespace

std::unique_ptr<ArrayFile> reorder(std::unique_ptr<ArrayFile> array,
                                   const std::vector<std::size_t>& order, std::size_t block_bytes) {
  const Shape& stored = array->info().shape;
  Shape shape;
  Shape strides;
  for (const std::size_t axis : order) {
    if (stored[axis] == 1) continue;
    const auto at = stored.begin() + static_cast<std::ptrdiff_t>(axis);
    shape.push_back(stored[axis]);
    strides.push_back(count_items(array->info().fortran_order ? Shape(stored.begin(), at)
                                                              : Shape(at + 1, stored.end())));
  }
  if (array->items() == 0 || std::is_sorted(strides.rbegin(), strides.rend())) return array;
  return std::make_unique<ReorderedArray>(std::move(array), shape, strides, block_bytes);
}

}  // namespace spectrad
