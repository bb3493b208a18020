#include "pipeline/cuda/device.hpp"

#include "base/build.hpp"
#include "base/errors.hpp"
#include "pipeline/cuda/cuda_engine.hpp"
#include "pipeline/cuda/kernels.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {
namespace {

int attribute(cudaDeviceAttr which) {
  int value = 0;
  SPECTRAD_CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

std::string dotted(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_number() {
  int version = 0;
  SPECTRAD_CHECK(cudaDriverGetVersion(&version));
  return version;
}

}  // namespace

Device query_device() {
  cudaDeviceProp properties{};
  SPECTRAD_CHECK(cudaGetDeviceProperties(&properties, 0));
  return {properties.name,
          10 * properties.major + properties.minor,
          attribute(cudaDevAttrMultiProcessorCount),
          attribute(cudaDevAttrIntegrated) != 0,
          attribute(cudaDevAttrCanMapHostMemory) != 0,
          attribute(cudaDevAttrManagedMemory) != 0,
          attribute(cudaDevAttrConcurrentManagedAccess) != 0};
}

MemoryMode choose_memory(const Device& device, MemoryMode wanted) {
  if (wanted == MemoryMode::automatic) {
    // With no bus to cross, a copy only costs time.
    return device.integrated && device.maps_host_memory ? MemoryMode::mapped : MemoryMode::pinned;
  }
  if ((wanted == MemoryMode::mapped && !device.maps_host_memory) ||
      (wanted == MemoryMode::managed && !device.has_managed_memory)) {
    throw unavailable("pipeline.memory is {}, which {} does not support",
                      name_of(kMemoryModes, wanted), device.name);
  }
  return wanted;
}

std::string toolkit_version() {
  return dotted(CUDART_VERSION);
}

std::string driver_version() {
  return dotted(driver_number());
}

std::optional<std::string> obstacle() {
  if (driver_number() == 0) return "no NVIDIA driver is installed";
  int count = 0;
  const cudaError_t found = cudaGetDeviceCount(&count);
  if (found == cudaErrorInsufficientDriver) {
    return fmt::format("the driver supports CUDA {}, and this binary needs {}", driver_version(),
                       toolkit_version());
  }
  if (found != cudaSuccess) return fmt::format("CUDA finds no GPU: {}", cudaGetErrorString(found));

  const cudaError_t loaded = probe_kernels();
  if (loaded == cudaSuccess) return std::nullopt;
  const Device device = query_device();
  if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction ||
      loaded == cudaErrorUnsupportedPtxVersion) {
    return fmt::format(
        "this binary was built for another GPU ({0}) and {1} is sm_{2}: rebuild with "
        "-DSPECTRAD_CUDA_ARCHITECTURES={2}",
        SPECTRAD_BUILT_FOR, device.name, device.architecture);
  }
  return fmt::format("{} cannot be used: {}", device.name, cudaGetErrorString(loaded));
}

}  // namespace spectrad::cuda
