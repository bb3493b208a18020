#include "pipeline/cuda/cuda_engine.hpp"

#include "common/base/errors.hpp"
#include "pipeline/cuda/lane.hpp"

namespace spectrad::cuda {
namespace {

EngineKind choose_kind(const Layout& layout, GpuEngine wanted) {
  return choose_gpu_engine(wanted, layout.fft_size) == GpuEngine::fused ? EngineKind::fused
                                                                        : EngineKind::cufft;
}

class CudaEngine final : public Engine {
 public:
  CudaEngine(const Layout& layout, const EngineOptions& options)
      : device_(query_device(options.device)),
        kind_(choose_kind(layout, options.engine)),
        memory_(choose_memory(device_, options.memory)) {
    make_current(device_);
    EngineOptions resolved = options;
    resolved.memory = memory_;
    lanes_.reserve(options.streams);
    for (int i = 0; i < options.streams; ++i) lanes_.emplace_back(device_, layout, kind_, resolved);
  }

  EngineKind kind() const override { return kind_; }
  int lanes() const override { return static_cast<int>(lanes_.size()); }

  std::string description() const override {
    return fmt::format("{} on {} (sm_{}), {} memory, {} stream{}", name_of(kEngineKinds, kind_),
                       device_.name, device_.architecture, name_of(kMemoryModes, memory_), lanes(),
                       lanes() == 1 ? "" : "s");
  }

  Buffer allocate(std::size_t bytes) const override {
    make_current(device_);
    return memory_ == MemoryMode::managed ? allocate_managed(bytes) : allocate_pinned(bytes);
  }

  std::shared_ptr<void> adopt(std::byte* memory, std::size_t bytes) const override {
    make_current(device_);
    SPECTRAD_CHECK(cudaHostRegister(memory, bytes, cudaHostRegisterMapped));
    return {memory, cudaHostUnregister};
  }

  EngineTimes process(int lane, const std::shared_ptr<const Tables>& tables, const std::byte* input,
                      std::byte* output) override {
    make_current(device_);
    return lanes_.at(lane).process(tables, input, output);
  }

 private:
  Device device_;
  EngineKind kind_;
  MemoryMode memory_;
  std::vector<Lane> lanes_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Layout& layout, const EngineOptions& options) {
  return std::make_unique<CudaEngine>(layout, options);
}

}  // namespace spectrad::cuda
