#pragma once

#include <cstddef>
#include <memory>

namespace spectrad {

/// Owns memory of any kind: host, pinned, managed or device.
using Buffer = std::unique_ptr<std::byte, void (*)(void*)>;

/// Ordinary memory, aligned for any vector instruction. Throws an Error if there is none.
Buffer allocate_host(std::size_t bytes);

Buffer copy_to_host(const void* data, std::size_t bytes);

template <class Value>
Value* as(const Buffer& buffer) {
  return reinterpret_cast<Value*>(buffer.get());
}

}  // namespace spectrad
