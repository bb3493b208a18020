#include "pipeline/cpu/cpu_engine.hpp"

#include "common/base/clock.hpp"
#include "common/base/thread.hpp"
#include "pipeline/cpu/chain.hpp"

namespace spectrad::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Layout& layout, int threads)
      : threads_(threads), pool_(threads), chain_(layout, pool_, threads) {}

  EngineKind kind() const override { return EngineKind::cpu; }
  int lanes() const override { return 1; }
  Buffer allocate(std::size_t bytes) const override { return allocate_host(bytes); }

  std::string description() const override {
    return fmt::format("FFTW on the CPU, {} thread{}", threads_, threads_ == 1 ? "" : "s");
  }

  EngineTimes process(int /*lane*/, const Job& job) override {
    const std::uint64_t started = monotonic_ns();
    chain_.run(*job.tables, job.plan, job.spectra, packed_views(chain_.layout(), job.results));
    return {0, monotonic_ns() - started, 0};
  }

 private:
  int threads_;
  ThreadPool pool_;
  Chain chain_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Layout& layout, int threads) {
  return std::make_unique<CpuEngine>(layout, threads > 0 ? threads : available_cores());
}

}  // namespace spectrad::cpu
