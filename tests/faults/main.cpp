// spectrad with a fault built in, for tests alone. SPECTRAD_FAULT is KIND or KIND=NUMBER.
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "common/base/build.hpp"
#include "daemon/program.hpp"
#include "tests/faults/faults.hpp"

namespace spectrad::test {

std::optional<long> fault_named(std::string_view kind) {
  const char* const wanted = std::getenv("SPECTRAD_FAULT");
  const std::string_view text = wanted == nullptr ? "" : wanted;
  if (text.substr(0, text.find('=')) != kind) return std::nullopt;
  return text.size() > kind.size() ? std::atol(wanted + kind.size() + 1) : 0;
}

namespace {

/// Lets so many frames through, warm-up frames included, and then does `harm` before each.
class Saboteur final : public Wrapper {
 public:
  Saboteur(std::unique_ptr<Engine> engine, long frames, void (*harm)())
      : Wrapper(std::move(engine)), frames_left_(frames), harm_(harm) {}

  EngineTimes process(int lane, const Job& job) override {
    if (frames_left_-- <= 0) harm_();
    return Wrapper::process(lane, job);
  }

 private:
  std::atomic<long> frames_left_;
  void (*harm_)();
};

void hang() {
  for (;;) ::pause();
}

std::unique_ptr<Engine> make_faulty_engine(const Layout& layout, const EngineOptions& options) {
  if (fault_named("tegra") || fault_named("trespass")) return make_tegra_engine(layout, options);
  if (fault_named("compile")) return make_compiling_engine(layout);
  std::unique_ptr<Engine> engine = make_engine(layout, options);
  if (const auto frames = fault_named("hang")) {
    return std::make_unique<Saboteur>(std::move(engine), *frames, hang);
  }
#if SPECTRAD_HAS_NVCC
  if (const auto frames = fault_named("sticky")) {
    return std::make_unique<Saboteur>(std::move(engine), *frames, launch_wild_kernel);
  }
  if (fault_named("audit")) return audit_hand_overs(std::move(engine));
#endif
  return engine;
}

}  // namespace
}  // namespace spectrad::test

int main(int argc, char** argv) {
  spectrad::test::begin_counting_allocations();
  return spectrad::run_daemon(argc, argv, spectrad::test::make_faulty_engine);
}
