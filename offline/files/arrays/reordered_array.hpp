#pragma once

#include "offline/files/arrays/block_array.hpp"

namespace spectrad {

/// Returns the array with its axes in this order, from the slowest to the fastest. `order` may
/// leave out axes of one item. If the items already lie so, that is the array itself. Otherwise
/// neighbours are spread over the whole file, which is passed over once for each block.
std::unique_ptr<ArrayFile> reorder(std::unique_ptr<ArrayFile> array,
                                   const std::vector<std::size_t>& order,
                                   std::size_t block_bytes = kMaxBlockBytes);

}  // namespace spectrad
