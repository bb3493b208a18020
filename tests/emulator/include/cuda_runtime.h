// Stands in for the templates of CUDA's runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace emulator {

/// Enqueues `thread`, to be run once for each thread of the grid. `pointers` are its arguments
/// that the current device must be able to reach.
cudaError_t launch(dim3 grid, dim3 block, cudaStream_t stream,
                   std::initializer_list<const void*> pointers, std::function<void()> thread);

template <class Argument>
const void* pointer_in(const Argument& argument) {
  if constexpr (std::is_pointer_v<Argument>) return argument;
  return nullptr;
}

template <class... Parameters, std::size_t... kIndex>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                   void** addresses, std::index_sequence<kIndex...>) {
  return [&](const Parameters&... arguments) {
    return launch(grid, block, stream, {pointer_in(arguments)...}, [=] { kernel(arguments...); });
  }(*static_cast<Parameters*>(addresses[kIndex])...);
}

}  // namespace emulator

template <class... Parameters>
cudaError_t cudaLaunchKernel(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** addresses,
                             std::size_t dynamic_shared_bytes, cudaStream_t stream) {
  if (dynamic_shared_bytes != 0) return cudaErrorInvalidValue;  // not emulated
  return emulator::launch(kernel, grid, block, stream, addresses,
                          std::index_sequence_for<Parameters...>{});
}

struct cudaFuncAttributes {};

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, Kernel* /*kernel*/) {
  return cudaSuccess;
}

template <class Value>
cudaError_t cudaMalloc(Value** memory, std::size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(memory), bytes);
}
