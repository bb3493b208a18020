#pragma once

#include "pipeline/cuda/lane.hpp"

namespace spectrad::cuda {

/// One chain, and the lanes that feed it from host memory.
class CudaEngine final : public Engine {
 public:
  CudaEngine(const Layout& layout, const EngineOptions& options);

  EngineKind kind() const override { return chain_.kind(); }
  std::string description() const override;
  int lanes() const override { return static_cast<int>(lanes_.size()); }
  Buffer allocate(std::size_t bytes) const override;
  std::shared_ptr<void> adopt(std::byte* memory, std::size_t bytes) const override;
  void prepare(const Tables& tables) override;
  EngineTimes process(int lane, const Job& job) override;

  const Device& device() const { return device_; }
  Chain& chain() { return chain_; }

 private:
  Device device_;
  MemoryMode memory_;
  Chain chain_;
  std::vector<Lane> lanes_;
};

}  // namespace spectrad::cuda
