// Loads and launches what nvrtc.cpp has compiled.
#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <elf.h>

#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

#include "tests/emulator/runtime.hpp"
#include "tests/emulator/scratch_folder.hpp"

struct CUctx_st {
  int device;
};

struct CUfunc_st {
  CUmodule module;
  void* address;
};

struct CUmod_st {
  emulator::ScratchFolder folder;  ///< The library's file stays, for the sanitizers' stack traces.
  int device = emulator::current_device();
  void* library = nullptr;
  std::map<std::string, CUfunc_st> functions;
};

using namespace emulator;

namespace {

/// The driver's errors do not become the runtime's last error.
CUresult as_result(cudaError_t error) {
  if (error != cudaSuccess) cudaGetLastError();
  return static_cast<CUresult>(error);
}

/// Linkers put the table of sections last.
std::string_view whole_library(const void* image) {
  Elf64_Ehdr header{};
  std::memcpy(&header, image, sizeof header);
  return {static_cast<const char*>(image), header.e_shoff + header.e_shnum * header.e_shentsize};
}

}  // namespace

cudaError_t cudaGetDriverEntryPoint(const char* name, void** address,
                                    unsigned long long /*flags*/) {
#define EMULATOR_ENTRY(function) \
  { #function, reinterpret_cast < void*>(&(function)) }
  const std::map<std::string_view, void*> entries{
      EMULATOR_ENTRY(cuGetErrorName),      EMULATOR_ENTRY(cuGetErrorString),
      EMULATOR_ENTRY(cuCtxGetCurrent),     EMULATOR_ENTRY(cuCtxSetCurrent),
      EMULATOR_ENTRY(cuModuleLoadData),    EMULATOR_ENTRY(cuModuleUnload),
      EMULATOR_ENTRY(cuModuleGetFunction), EMULATOR_ENTRY(cuFuncGetAttribute),
      EMULATOR_ENTRY(cuFuncSetAttribute),  EMULATOR_ENTRY(cuLaunchKernel)};
  *address = entries.count(name) != 0 ? entries.at(name) : nullptr;
  return cudaSuccess;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = cudaGetErrorName(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return cuGetErrorName(error, text);
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  static CUctx_st contexts[]{{0}, {1}};
  *context = &contexts[current_device()];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return as_result(cudaSetDevice(context->device));
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (const cudaError_t error = check_not_capturing()) return as_result(error);
  auto loaded = std::make_unique<CUmod_st>();
  const std::string file = loaded->folder.write("kernels.so", whole_library(image));
  loaded->library = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (loaded->library == nullptr) {
    std::fprintf(stderr, "emulated GPU: %s\n", ::dlerror());
    return as_result(cudaErrorNoKernelImageForDevice);
  }
  *module = loaded.release();
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  if (module->device != current_device()) return as_result(cudaErrorInvalidResourceHandle);
  // Another kernel may come to lie at the same address.
  for (const auto& [name, function] : module->functions) {
    allow_shared_bytes(function.address, kUsualSharedBytes);
  }
  ::dlclose(module->library);
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  void* const address = ::dlsym(module->library, name);
  if (address == nullptr) return as_result(cudaErrorInvalidDeviceFunction);
  const auto lock = lock_gpu();
  *function = &module->functions.try_emplace(name, CUfunc_st{module, address}).first->second;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute /*attribute*/, CUfunction function) {
  *value = shared_bytes_allowed(function->address);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute /*attribute*/, int value) {
  return as_result(allow_shared_bytes(function->address, value));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        cudaStream_t stream, void** /*parameters*/, void** extra) {
  if (function == nullptr || function->module->device != current_device()) {
    return as_result(cudaErrorInvalidResourceHandle);
  }
  void* const library = function->module->library;
  const std::size_t bytes = *static_cast<const std::size_t*>(extra[3]);
  if (bytes != *static_cast<const std::size_t*>(::dlsym(library, "emulated_argument_bytes"))) {
    return as_result(cudaErrorInvalidValue);
  }
  const auto* const first = static_cast<const std::byte*>(extra[1]);
  auto* const call =
      reinterpret_cast<void (*)(void*, const void*)>(::dlsym(library, "emulated_call"));
  void* const kernel = function->address;
  return as_result(launch(
      {kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream}, {},
      [=, argument = std::vector(first, first + bytes)] { call(kernel, argument.data()); }));
}
