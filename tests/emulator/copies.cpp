// Copies and fills. AddressSanitizer checks their extents.
#include <cstring>

#include "tests/emulator/runtime.hpp"

using namespace emulator;

namespace {

/// Whether `pointer` can be on the side of a copy where the caller says it is.
bool fits_side(const void* pointer, bool on_device) {
  return attributes_of(pointer).type !=
         (on_device ? cudaMemoryTypeUnregistered : cudaMemoryTypeDevice);
}

bool fits_kind(const void* to, const void* from, cudaMemcpyKind kind) {
  const bool both = kind == cudaMemcpyDeviceToDevice;
  return kind == cudaMemcpyDefault || (fits_side(to, both || kind == cudaMemcpyHostToDevice) &&
                                       fits_side(from, both || kind == cudaMemcpyDeviceToHost));
}

}  // namespace

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  if (width == 0 || height == 0) return cudaSuccess;
  if (width > to_pitch || width > from_pitch) return fail(cudaErrorInvalidPitchValue);
  if (!fits_kind(to, from, kind)) return fail(cudaErrorInvalidValue);
  return enqueue(stream, [=] {
    for (std::size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
}

cudaError_t cudaMemcpy2D(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                         std::size_t width, std::size_t height, cudaMemcpyKind kind) {
  if (const cudaError_t error = check_not_capturing()) return error;
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpy2D(to, bytes, from, bytes, bytes, 1, kind);
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (!fits_side(memory, /*on_device=*/true)) return fail(cudaErrorInvalidValue);
  return enqueue(stream, [=] { std::memset(memory, value, bytes); });
}

cudaError_t cudaMemset(void* memory, int value, std::size_t bytes) {
  if (const cudaError_t error = check_not_capturing()) return error;
  return cudaMemsetAsync(memory, value, bytes);
}
