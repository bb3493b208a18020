// A kernel's launch, and the checks of the addresses that it uses.
#include <kernel_language.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "tests/emulator/block.hpp"
#include "tests/emulator/runtime.hpp"
#include "tests/emulator/sanitizer.hpp"

namespace emulator {
namespace {

bool within(dim3 size, dim3 limit) {
  return size.x >= 1 && size.y >= 1 && size.z >= 1 && size.x <= limit.x && size.y <= limit.y &&
         size.z <= limit.z;
}

/// It is on the heap and no larger than was asked for, so that AddressSanitizer guards its ends.
std::vector<std::byte> dynamic_shared;

/// What a kernel may ask for on the current device. The caller holds the GPU's lock.
std::size_t& allowed_shared_bytes(const void* kernel) {
  static std::map<std::pair<int, const void*>, std::size_t> allowed;
  return allowed.try_emplace({current_device(), kernel}, kUsualSharedBytes).first->second;
}

void run_grid(const Launch& shape, const std::function<void()>& thread) {
  const dim3 grid = gridDim = shape.grid;
  blockDim = shape.block;
  bool backwards = false;  // a race may show in only one of the two orders
  for (unsigned z = 0; z < grid.z; ++z) {
    for (unsigned y = 0; y < grid.y; ++y) {
      for (unsigned x = 0; x < grid.x; ++x) {
        blockIdx = {x, y, z};
        dynamic_shared = std::vector(shape.shared_bytes, std::byte{0xff});  // As floats it is NaN.
        run_block(thread, std::exchange(backwards, !backwards));
      }
    }
  }
}

bool is_shared_memory(const void* address) {
  const std::byte* const dynamic = dynamic_shared.data();
  if (address >= dynamic && address < dynamic + dynamic_shared.size()) return true;
  // The rest is in static variables, which AddressSanitizer calls globals.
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

void* dynamic_shared_memory() {
  return dynamic_shared.data();
}

int shared_bytes_allowed(const void* kernel) {
  const auto lock = lock_gpu();
  return allowed_shared_bytes(kernel);
}

cudaError_t allow_shared_bytes(const void* kernel, int bytes) {
  if (bytes > kMostSharedBytes) return fail(cudaErrorInvalidValue);
  const auto lock = lock_gpu();
  allowed_shared_bytes(kernel) = bytes;
  return cudaSuccess;
}

cudaError_t launch(const Launch& shape, std::initializer_list<const void*> pointers,
                   std::function<void()> thread) {
  const auto [kernel, grid, block, shared_bytes, stream] = shape;
  if (const auto lock = lock_gpu(); shared_bytes > allowed_shared_bytes(kernel)) {
    return fail(cudaErrorInvalidValue);
  }
  if (!within(grid, {0x7fffffff, 65535, 65535}) || !within(block, {1024, 1024, 64}) ||
      block.x * block.y * block.z > 1024) {
    return fail(cudaErrorInvalidConfiguration);
  }
  if (device_of(stream) != current_device()) return fail(cudaErrorInvalidResourceHandle);
  const auto usable = [](const void* pointer) { return !pointer || is_reachable(pointer); };
  if (!std::all_of(pointers.begin(), pointers.end(), usable)) return fail(cudaErrorInvalidValue);
  return enqueue(stream, [shape, thread = std::move(thread)] { run_grid(shape, thread); });
}

// The type is not known here, so any struct with the size of a vector is taken for one.
void check_vector_copy(const void* to, const void* from, std::size_t bytes) {
  if (!in_kernel() || (bytes != 2 && bytes != 4 && bytes != 8 && bytes != 16)) return;
  check_alignment("load", from, bytes);
  check_alignment("store", to, bytes);
}

}  // namespace emulator
