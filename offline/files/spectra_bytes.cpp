#include "offline/files/spectra_bytes.hpp"

#include <algorithm>

#include "offline/files/arrays/array_frames.hpp"
#include "offline/files/arrays/reordered_array.hpp"

namespace spectrad {

void SpectraBytes::take_array(const ArrayAddress& address, const ArrayChoice& choice,
                              const FrameShape& frame) {
  std::unique_ptr<ArrayFile> array = open_array(address);
  const ArrayFrames frames(array->info(), choice, frame);
  frames.check();
  array->check_is_whole();
  type_ = frames.type();
  has_lines_ = frames.has_lines();
  array_ = reorder(std::move(array), frames.order());
}

std::size_t SpectraBytes::read_some(std::uint64_t position, void* data, std::size_t bytes) {
  constexpr std::size_t kItemsAtOnce = 1 << 14;
  if (!array_) return file_.read_some(position, data, bytes);
  const std::uint64_t first = position / type_.bytes;
  const std::size_t count = std::min<std::uint64_t>(bytes / type_.bytes, array_->items() - first);
  auto* const items = static_cast<std::byte*>(data);
  const NpyType& stored = array_->info().type;
  if (stored == type_) {
    array_->read(first, count, items);
    return count * type_.bytes;
  }
  for (std::size_t done = 0; done < count; done += kItemsAtOnce) {
    const std::size_t some = std::min(kItemsAtOnce, count - done);
    unconverted_.resize(some * stored.bytes);
    array_->read(first + done, some, unconverted_.data());
    convert_to_floats(stored, unconverted_.data(), some, items + done * type_.bytes);
  }
  return count * type_.bytes;
}

}  // namespace spectrad
