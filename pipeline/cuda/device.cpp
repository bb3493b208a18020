#include "pipeline/cuda/device.hpp"

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "pipeline/cuda/compile/nvrtc.hpp"
#include "pipeline/cuda/kernel_plan.hpp"
#include "pipeline/cuda/passes.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/fused_limits.hpp"

namespace spectrad::cuda {
namespace {

std::string dotted(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_number() {
  int version = 0;
  SPECTRAD_CHECK(cudaDriverGetVersion(&version));
  return version;
}

std::optional<int> current_device() {
  int index = 0;
  return cudaGetDevice(&index) == cudaSuccess ? std::optional(index) : std::nullopt;
}

std::optional<Obstacle> compiler_obstacle(const Device& device) {
  try {
    const Nvrtc nvrtc;
    if (nvrtc.compiles_for(device.architecture)) return std::nullopt;
    return Obstacle{fmt::format("NVRTC {} cannot compile for {}, which is sm_{}", nvrtc.version(),
                                device.name, device.architecture),
                    "export SPECTRAD_NVRTC=FILE  # the libnvrtc.so of a CUDA that knows this GPU"};
  } catch (const Error& error) {
    return Obstacle{error.what(), fmt::format("sudo apt install cuda-nvrtc-{}-{}",
                                              CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10)};
  }
}

}  // namespace

Device query_device(int index) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    SPECTRAD_CHECK(cudaDeviceGetAttribute(&value, which, index));
    return value;
  };
  cudaDeviceProp properties{};
  SPECTRAD_CHECK(cudaGetDeviceProperties(&properties, index));
  return {properties.name,
          10 * properties.major + properties.minor,
          attribute(cudaDevAttrMultiProcessorCount),
          attribute(cudaDevAttrIntegrated) != 0,
          attribute(cudaDevAttrCanMapHostMemory) != 0,
          attribute(cudaDevAttrManagedMemory) != 0,
          attribute(cudaDevAttrConcurrentManagedAccess) != 0,
          index,
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)};
}

void make_current(const Device& device) {
  SPECTRAD_CHECK(cudaSetDevice(device.index));
}

DeviceGuard::DeviceGuard() : previous_(current_device()) {}

DeviceGuard::DeviceGuard(const Device& device) : DeviceGuard() {
  if (previous_ != device.index) make_current(device);
}

DeviceGuard::~DeviceGuard() {
  if (previous_ && current_device() != previous_) cudaSetDevice(*previous_);
}

GpuEngine choose_engine(const Device& device, GpuEngine wanted, int fft_size) {
  if (wanted != GpuEngine::automatic) return wanted;
  const bool fits =
      fused_engine_handles(fft_size) && shared_bytes_for(fft_size) <= device.shared_bytes;
  return fits ? GpuEngine::fused : GpuEngine::cufft;
}

std::size_t bus_bytes(const Layout& layout) {
  std::size_t bytes = layout.frame.kept_lines() * layout.frame.line_bytes();
  for (int i = 0; i < layout.output_count(); ++i) {
    if (layout.outputs[i].used) bytes += layout.result_bytes(i);
  }
  return bytes;
}

MemoryMode choose_memory(const Device& device, const Layout& layout, const EngineOptions& options) {
  constexpr std::size_t kMaxSmallBytes = 1 << 20;
  const MemoryMode wanted = options.memory;
  if (wanted == MemoryMode::automatic) {
    // With no bus to cross, a copy only costs time. A small frame's copies take less than the calls
    // that start them, so there the fused kernel reaches across the bus itself.
    const bool is_small =
        bus_bytes(layout) <= kMaxSmallBytes && options.slices <= 1 &&
        choose_engine(device, options.engine, layout.fft_size) == GpuEngine::fused;
    const bool maps = device.maps_host_memory && (device.integrated || is_small);
    return maps ? MemoryMode::mapped : MemoryMode::pinned;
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

std::optional<Obstacle> obstacle(int index) {
  if (driver_number() == 0) {
    return Obstacle{"no NVIDIA driver is installed",
                    "sudo apt install nvidia-driver  # on a Jetson: nvidia-jetpack"};
  }
  int count = 0;
  const cudaError_t found = cudaGetDeviceCount(&count);
  if (found == cudaErrorInsufficientDriver) {
    return Obstacle{fmt::format("the driver supports CUDA {}, and this binary needs {}",
                                driver_version(), toolkit_version()),
                    fmt::format("./dev build -DCMAKE_CUDA_COMPILER=/usr/local/cuda-{}/bin/nvcc",
                                driver_version())};
  }
  if (found != cudaSuccess) {
    return Obstacle{fmt::format("CUDA finds no GPU: {}", cudaGetErrorString(found)),
                    "unset CUDA_VISIBLE_DEVICES; sudo dmesg | grep -i -e nvrm -e nvgpu"};
  }
  if (index >= count) {
    return Obstacle{fmt::format("pipeline.device is {}, and CUDA finds {} GPU{}, counted from 0",
                                index, count, count == 1 ? "" : "s"),
                    "nvidia-smi -L  # lists those that pipeline.device may name"};
  }

  const cudaError_t chosen = cudaSetDevice(index);
  const cudaError_t loaded = chosen == cudaSuccess ? probe_kernels() : chosen;
  const Device device = query_device(index);
  if (loaded == cudaSuccess) return compiler_obstacle(device);
  if (loaded == cudaErrorNoKernelImageForDevice || loaded == cudaErrorInvalidDeviceFunction ||
      loaded == cudaErrorUnsupportedPtxVersion) {
    const std::string flag = fmt::format("-DSPECTRAD_CUDA_ARCHITECTURES={}", device.architecture);
    return Obstacle{
        fmt::format("this binary was built for another GPU ({}) and {} is sm_{}: rebuild with {}",
                    SPECTRAD_BUILT_FOR, device.name, device.architecture, flag),
        "./dev build " + flag};
  }
  return Obstacle{fmt::format("{} cannot be used: {}", device.name, cudaGetErrorString(loaded)),
                  "sudo fuser -v /dev/nvidia* /dev/nvmap  # shows what else holds it"};
}

}  // namespace spectrad::cuda
