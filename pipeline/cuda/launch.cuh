#pragma once

#include <cuda_runtime.h>

namespace spectrad::cuda {

/// Starts a kernel. Unlike the <<<>>> syntax this is plain C++, so the tests can compile the
/// kernels for the host.
template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                   const Arguments&... arguments) {
  return [&](Parameters... parameters) {
    void* addresses[]{&parameters...};
#ifdef __NVCC__  // CUDA 12.1's typed overload does not take a pointer to a function.
    const auto* const entry = reinterpret_cast<const void*>(kernel);
#else
    const auto entry = kernel;
#endif
    return cudaLaunchKernel(entry, grid, block, addresses, 0, stream);
  }(arguments...);
}

}  // namespace spectrad::cuda
