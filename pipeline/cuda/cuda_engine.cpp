#include "pipeline/cuda/cuda_engine.hpp"

#include "common/base/errors.hpp"

namespace spectrad::cuda {
namespace {

EngineKind choose_kind(const Device& device, const Layout& layout, GpuEngine wanted) {
  if (choose_engine(device, wanted, layout.fft_size) == GpuEngine::cufft) return EngineKind::cufft;
  const int needed = shared_bytes_for(layout.fft_size);
  if (needed <= device.shared_bytes) return EngineKind::fused;
  throw unavailable(
      "pipeline.engine is fused, which needs {} bytes of shared memory for an FFT of {}, and {} "
      "has {}; use auto",
      needed, layout.fft_size, device.name, device.shared_bytes);
}

Device select_device(int index) {
  Device device = query_device(index);
  make_current(device);
  return device;
}

}  // namespace

CudaEngine::CudaEngine(const Layout& layout, const EngineOptions& options)
    : device_(select_device(options.device)),
      memory_(choose_memory(device_, layout, options)),
      chain_(layout, {choose_kind(device_, layout, options.engine), device_.architecture,
                      device_.multiprocessors}) {
  EngineOptions resolved = options;
  resolved.memory = memory_;
  lanes_.reserve(options.streams);
  for (int i = 0; i < options.streams; ++i) lanes_.emplace_back(device_, chain_, resolved);
}

std::string CudaEngine::description() const {
  return fmt::format("{} on {} (sm_{}), {} memory, {} stream{}", name_of(kEngineKinds, kind()),
                     device_.name, device_.architecture, name_of(kMemoryModes, memory_), lanes(),
                     lanes() == 1 ? "" : "s");
}

Buffer CudaEngine::allocate(std::size_t bytes) const {
  make_current(device_);
  return memory_ == MemoryMode::managed ? allocate_managed(bytes) : allocate_pinned(bytes);
}

std::shared_ptr<void> CudaEngine::adopt(std::byte* memory, std::size_t bytes) const {
  make_current(device_);
  SPECTRAD_CHECK(cudaHostRegister(memory, bytes, cudaHostRegisterMapped));
  return {memory, cudaHostUnregister};
}

void CudaEngine::prepare(const Tables& tables) {
  const DeviceGuard guard(device_);
  chain_.prepare(tables);
}

EngineTimes CudaEngine::process(int lane, const Job& job) {
  make_current(device_);
  return lanes_.at(lane).process(job);
}

}  // namespace spectrad::cuda
