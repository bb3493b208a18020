// A kernel's launch, and the checks of the addresses that it uses.
#include <kernel_language.h>

#include <algorithm>
#include <string_view>

#include "tests/emulator/block.hpp"
#include "tests/emulator/runtime.hpp"
#include "tests/emulator/sanitizer.hpp"

namespace emulator {
namespace {

bool within(dim3 size, dim3 limit) {
  return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

void run_grid(dim3 grid, dim3 block, const std::function<void()>& thread) {
  gridDim = grid;
  blockDim = block;
  bool backwards = false;  // a race may show in only one of the two orders
  for (unsigned z = 0; z < grid.z; ++z) {
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) {
        blockIdx = {x, y, z};
        run_block(thread, std::exchange(backwards, !backwards));
      }
    }
  }
}

/// Shared memory is a static variable, which AddressSanitizer calls a global.
bool is_shared_memory(const void* address) {
  char name[1];
  void* start = nullptr;
  std::size_t bytes = 0;
  return std::string_view("global") ==
         __asan_locate_address(const_cast<void*>(address), name, sizeof name, &start, &bytes);
}

void check_alignment(const char* access, const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes == 0) return;
  // Anything else is a local variable or an argument, which a GPU would keep in registers.
  if (attributes_of(address).type != cudaMemoryTypeUnregistered || is_shared_memory(address)) {
    kernel_fault("%s of %zu bytes at misaligned address %p", access, bytes, address);
  }
}

}  // namespace

cudaError_t launch(dim3 grid, dim3 block, cudaStream_t stream,
                   std::initializer_list<const void*> pointers, std::function<void()> thread) {
  if (!within(grid, {0x7fffffff, 65535, 65535}) || !within(block, {1024, 1024, 64}) ||
      block.x * block.y * block.z > 1024) {
    return fail(cudaErrorInvalidConfiguration);
  }
  if (device_of(stream) != current_device()) return fail(cudaErrorInvalidResourceHandle);
  const auto usable = [](const void* pointer) { return !pointer || is_reachable(pointer); };
  if (!std::all_of(pointers.begin(), pointers.end(), usable)) return fail(cudaErrorInvalidValue);
  return enqueue(stream, [=, thread = std::move(thread)] { run_grid(grid, block, thread); });
}

// The type is not known here, so any struct with the size of a vector is taken for one.
void check_vector_copy(const void* to, const void* from, std::size_t bytes) {
  if (!in_kernel() || (bytes != 2 && bytes != 4 && bytes != 8 && bytes != 16)) return;
  check_alignment("load", from, bytes);
  check_alignment("store", to, bytes);
}

}  // namespace emulator
