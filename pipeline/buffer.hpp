#pragma once

#include <cstddef>
#include <memory>

namespace spectrad {

/// Owns memory of any kind: host, pinned, managed or device.
using Buffer = std::unique_ptr<std::byte, void (*)(void*)>;

/// Ordinary memory, aligned for any vector instruction. Throws an Error if there is none.
Buffer allocate_host(std::size_t bytes);

}  // namespace spectrad
