// Starting kernels in plain C++, so that the tests can compile them for the host.
#pragma once

#include <cuda_runtime.h>

namespace spectrad::cuda {

/// What CUDA's runtime knows a kernel by.
template <class... Parameters>
auto entry_of(void (*kernel)(Parameters...)) {
#ifdef __NVCC__  // CUDA 12.1's typed overloads do not take a pointer to a function.
  return reinterpret_cast<const void*>(kernel);
#else
  return kernel;
#endif
}

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                   const Arguments&... arguments) {
  return [&](Parameters... parameters) {
    void* addresses[]{&parameters...};
    return cudaLaunchKernel(entry_of(kernel), grid, block, addresses, 0, stream);
  }(arguments...);
}

}  // namespace spectrad::cuda
