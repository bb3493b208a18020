#include "tools/bench/cuda/confinement.hpp"

#include <cuda.h>

#include "common/base/errors.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::bench {

#if CUDART_VERSION >= 12050

namespace {

/// Looked up while running, so that the program starts on a machine with no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
  SPECTRAD_CHECK(cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault));
  if (address == nullptr) throw unavailable("the driver has no {}", name);
  return reinterpret_cast<Function*>(address);
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw unavailable("{} gave CUresult {}", call, static_cast<int>(result));
}

}  // namespace

#define SPECTRAD_DRIVER(name) driver_function<decltype(name)>(#name)
#define SPECTRAD_CALL(name, ...) check(SPECTRAD_DRIVER(name)(__VA_ARGS__), #name)

std::shared_ptr<void> confine_to(unsigned multiprocessors) {
  CUdevice device = 0;
  CUdevResource all{};
  CUdevResource part{};
  unsigned parts = 1;
  SPECTRAD_CALL(cuDeviceGet, &device, 0);
  SPECTRAD_CALL(cuDeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM);
  SPECTRAD_CALL(cuDevSmResourceSplitByCount, &part, &parts, &all, nullptr, 0, multiprocessors);
  if (part.sm.smCount != multiprocessors) {
    throw unavailable("this GPU splits into parts of {}", part.sm.smCount);
  }

  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext previous = nullptr;
  CUcontext confined = nullptr;
  auto* const set_current = SPECTRAD_DRIVER(cuCtxSetCurrent);
  auto* const destroy = SPECTRAD_DRIVER(cuGreenCtxDestroy);
  SPECTRAD_CALL(cuCtxGetCurrent, &previous);
  SPECTRAD_CALL(cuDevResourceGenerateDesc, &description, &part, 1);
  SPECTRAD_CALL(cuGreenCtxCreate, &green, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
  std::shared_ptr<void> confinement(green, [=](CUgreenCtx context) {
    set_current(previous);
    destroy(context);
  });
  SPECTRAD_CALL(cuCtxFromGreenCtx, &confined, green);
  check(set_current(confined), "cuCtxSetCurrent");
  return confinement;
}

#else

std::shared_ptr<void> confine_to(unsigned /*multiprocessors*/) {
  throw unavailable("that needs a build with CUDA 12.5 or later");
}

#endif

}  // namespace spectrad::bench
