// The GPU's memory is the host's heap, where AddressSanitizer guards each allocation's exact ends.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/emulator/runtime.hpp"

namespace emulator {
namespace {

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kLargestAllocation = std::size_t{2} << 30;

struct Region {
  std::size_t bytes;
  cudaMemoryType type;
  int device;
};

std::map<std::uintptr_t, Region> regions;

/// Inverted, so that LeakSanitizer does not take the map for an owner of the memory.
std::uintptr_t key_of(const void* pointer) {
  return ~reinterpret_cast<std::uintptr_t>(pointer);
}

cudaError_t add_region(void* memory, std::size_t bytes, cudaMemoryType type) {
  const auto lock = lock_gpu();
  if (const cudaError_t error = check_not_capturing()) return error;
  const bool added = regions.emplace(key_of(memory), Region{bytes, type, current_device()}).second;
  return added ? cudaSuccess : fail(cudaErrorInvalidValue);
}

cudaError_t remove_region(void* memory, bool of_host) {
  const auto lock = lock_gpu();
  if (const cudaError_t error = check_not_capturing()) return error;
  const auto found = regions.find(key_of(memory));
  if (found == regions.end() || (found->second.type == cudaMemoryTypeHost) != of_host) {
    return fail(cudaErrorInvalidValue);
  }
  regions.erase(found);
  return cudaSuccess;
}

cudaError_t allocate(void** memory, std::size_t bytes, cudaMemoryType type) {
  const auto lock = lock_gpu();
  *memory = nullptr;
  if (const cudaError_t error = check_not_capturing()) return error;
  if (bytes == 0) return cudaSuccess;
  if (bytes > kLargestAllocation || ::posix_memalign(memory, kAlignment, bytes) != 0) {
    return fail(cudaErrorMemoryAllocation);
  }
  std::memset(*memory, 0xff, bytes);  // NaN, which spoils any result that is made from it
  return add_region(*memory, bytes, type);
}

cudaError_t release(void* memory, bool of_host) {
  if (memory == nullptr) return cudaSuccess;
  if (const cudaError_t error = remove_region(memory, of_host)) return error;
  std::free(memory);
  return cudaSuccess;
}

cudaError_t check_managed(const void* memory) {
  const bool managed = attributes_of(memory).type == cudaMemoryTypeManaged;
  return managed ? cudaSuccess : fail(cudaErrorInvalidValue);
}

}  // namespace

cudaPointerAttributes attributes_of(const void* pointer) {
  const auto lock = lock_gpu();
  const auto nearest = regions.lower_bound(key_of(pointer));
  if (nearest == regions.end() || nearest->first - key_of(pointer) >= nearest->second.bytes) {
    return {cudaMemoryTypeUnregistered, -2, nullptr, nullptr};
  }
  const Region& region = nearest->second;
  void* const same = const_cast<void*>(pointer);
  return {region.type, region.device, same, region.type == cudaMemoryTypeDevice ? nullptr : same};
}

bool is_reachable(const void* pointer) {
  const cudaPointerAttributes attributes = attributes_of(pointer);
  return attributes.type == cudaMemoryTypeDevice ? attributes.device == current_device()
                                                 : attributes.type != cudaMemoryTypeUnregistered;
}

}  // namespace emulator

using namespace emulator;

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return allocate(memory, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return allocate(memory, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaFree(void* memory) {
  return release(memory, /*of_host=*/false);
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return allocate(memory, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFreeHost(void* memory) {
  return release(memory, /*of_host=*/true);
}

cudaError_t cudaHostRegister(void* memory, std::size_t bytes, unsigned /*flags*/) {
  return add_region(memory, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaHostUnregister(void* memory) {
  return remove_region(memory, /*of_host=*/true);
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  *attributes = attributes_of(pointer);
  return cudaSuccess;
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t /*stream*/, void* memory, std::size_t /*bytes*/,
                                     unsigned /*flags*/) {
  return check_managed(memory);
}

cudaError_t cudaMemPrefetchAsync(const void* memory, std::size_t /*bytes*/, int /*device*/,
                                 cudaStream_t /*stream*/) {
  return check_managed(memory);
}
