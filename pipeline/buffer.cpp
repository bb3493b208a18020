#include "pipeline/buffer.hpp"

#include <cstdlib>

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

}  // namespace spectrad
