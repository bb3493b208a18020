#include "pipeline/cuda/compile/module.hpp"

#include <cuda.h>

#include "common/base/errors.hpp"
#include "pipeline/cuda/compile/nvrtc.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {
namespace {

void* driver_address(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  SPECTRAD_CHECK(cudaGetDriverEntryPointByVersion(name, &address, 11040, cudaEnableDefault));
#else
  SPECTRAD_CHECK(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault));
#endif
  if (address == nullptr) throw unavailable("the NVIDIA driver has no {}", name);
  return address;
}

#define SPECTRAD_FROM_DRIVER(member, name) \
  decltype(&(name)) const member = reinterpret_cast<decltype(&(name))>(driver_address(#name))

/// The driver's functions are not linked, so that the program starts on a machine with no driver.
struct Driver {
  SPECTRAD_FROM_DRIVER(error_name, cuGetErrorName);
  SPECTRAD_FROM_DRIVER(error_text, cuGetErrorString);
  SPECTRAD_FROM_DRIVER(get_context, cuCtxGetCurrent);
  SPECTRAD_FROM_DRIVER(set_context, cuCtxSetCurrent);
  SPECTRAD_FROM_DRIVER(load, cuModuleLoadData);
  SPECTRAD_FROM_DRIVER(unload, cuModuleUnload);
  SPECTRAD_FROM_DRIVER(get_function, cuModuleGetFunction);
  SPECTRAD_FROM_DRIVER(get_attribute, cuFuncGetAttribute);
  SPECTRAD_FROM_DRIVER(set_attribute, cuFuncSetAttribute);
  SPECTRAD_FROM_DRIVER(launch, cuLaunchKernel);
};

#undef SPECTRAD_FROM_DRIVER

const Driver& driver() {
  static const Driver functions;
  return functions;
}

template <class... Args>
void check_driver(CUresult status, fmt::string_view action, const Args&... args) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  driver().error_name(status, &name);
  driver().error_text(status, &text);
  const std::string message =
      fmt::format("{}: {} ({})", fmt::format(action, args...), text ? text : "unknown error",
                  name ? name : std::to_string(status));
  if (status == CUDA_ERROR_OUT_OF_MEMORY) throw OutOfMemory(message);
  throw Error(Cause::fault, message);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver().get_context(&context);
  return context;
}

/// The runtime gives a new thread its context by itself, and the driver does not.
void ensure_context(CUcontext context) {
  if (current_context() != nullptr) return;
  check_driver(driver().set_context(context), "choosing the GPU");
}

/// A module may be dropped on any thread, whichever GPU is current there.
void unload(CUmodule module, CUcontext context) {
  CUcontext previous = current_context();
  if (driver().set_context(context) != CUDA_SUCCESS) return;
  driver().unload(module);
  driver().set_context(previous);
}

}  // namespace

void Kernel::launch(dim3 grid, int threads, const void* arguments, std::size_t bytes,
                    cudaStream_t stream) const {
  ensure_context(context_);
  void* buffer[]{CU_LAUNCH_PARAM_BUFFER_POINTER, const_cast<void*>(arguments),
                 CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  check_driver(driver().launch(function_, grid.x, grid.y, grid.z, threads, 1, 1, shared_bytes_,
                               stream, nullptr, buffer),
               "launching a kernel");
}

Module::Module(const std::string& source, int architecture) {
  const std::string cubin = Nvrtc().compile(source, architecture, KernelCache());
  SPECTRAD_CHECK(cudaFree(nullptr));  // This makes the context, if the runtime has not yet.
  context_ = current_context();
  CUmodule loaded = nullptr;
  check_driver(driver().load(&loaded, cubin.data()), "loading the compiled kernels");
  module_.reset(loaded, [context = context_](CUmodule module) { unload(module, context); });
}

Kernel Module::kernel(const char* name, int shared_bytes) const {
  ensure_context(context_);
  Kernel kernel;
  kernel.context_ = context_;
  kernel.shared_bytes_ = shared_bytes;
  // Where CUDA loads lazily, this call is what loads the kernel.
  check_driver(driver().get_function(&kernel.function_, module_.get(), name),
               "finding the kernel {}", name);
  constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int allowed = 0;
  check_driver(driver().get_attribute(&allowed, kLimit, kernel.function_),
               "asking about the kernel {}", name);
  if (shared_bytes > allowed) {
    check_driver(driver().set_attribute(kernel.function_, kLimit, shared_bytes),
                 "giving the kernel {} {} bytes of shared memory", name, shared_bytes);
  }
  return kernel;
}

}  // namespace spectrad::cuda
