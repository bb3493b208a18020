#pragma once

#include <optional>
#include <string_view>

#include "pipeline/engine.hpp"

namespace spectrad::test {

/// The fault's number, if SPECTRAD_FAULT asks for this kind.
std::optional<long> fault_named(std::string_view kind);

/// Passes everything on.
class Wrapper : public Engine {
 public:
  explicit Wrapper(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}

  EngineKind kind() const override { return engine_->kind(); }
  std::string description() const override { return engine_->description(); }
  int lanes() const override { return engine_->lanes(); }
  Buffer allocate(std::size_t bytes) const override { return engine_->allocate(bytes); }
  std::shared_ptr<void> adopt(std::byte* memory, std::size_t bytes) const override {
    return engine_->adopt(memory, bytes);
  }
  void prepare(const Tables& tables) override { engine_->prepare(tables); }
  EngineTimes process(int lane, const Job& job) override { return engine_->process(lane, job); }

 private:
  std::unique_ptr<Engine> engine_;
};

/// tegra: any touch of a slot during the engine's turn faults. trespass: and one is made.
std::unique_ptr<Engine> make_tegra_engine(const Layout& layout, const EngineOptions& options);

/// compile: the CPU engine takes any code and ignores it. It compiles as the working folder says.
std::unique_ptr<Engine> make_compiling_engine(const Layout& layout);

/// audit: throws unless each managed slot goes to a stream and comes back as Tegra asks.
std::unique_ptr<Engine> audit_hand_overs(std::unique_ptr<Engine> engine);

/// sticky: writes where there is no memory, and does not wait for that.
void launch_wild_kernel();

/// new=N fails the N-th operator new. resource=N fails the N-th buffer, mapping, thread or
/// descriptor, CUDA's included. Either says so on standard output.
void begin_counting_allocations();
bool resource_fails();

}  // namespace spectrad::test
