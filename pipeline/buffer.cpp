#include "pipeline/buffer.hpp"

#include <cstdlib>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {

Buffer allocate_host(std::size_t bytes) {
  constexpr std::size_t kAlignment = 128;
  void* memory = nullptr;
  if (::posix_memalign(&memory, kAlignment, bytes) != 0) {
    throw OutOfMemory("cannot allocate " + format_bytes(bytes));
  }
  return {static_cast<std::byte*>(memory), std::free};
}

Buffer copy_to_host(const void* data, std::size_t bytes) {
  Buffer copy = allocate_host(bytes);
  std::memcpy(copy.get(), data, bytes);
  return copy;
}

}  // namespace spectrad
