#include "pipeline/cpu/cpu_engine.hpp"

#include <algorithm>
#include <array>

#include "common/base/clock.hpp"
#include "common/base/thread.hpp"
#include "pipeline/cpu/line_worker.hpp"
#include "pipeline/cpu/thread_pool.hpp"

namespace spectrad::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Layout& layout, int threads)
      : frame_mean_(layout.frame.values()), team_(threads) {
    workers_.reserve(threads);
    for (int member = 0; member < threads; ++member) workers_.emplace_back(layout);
  }

  EngineKind kind() const override { return EngineKind::cpu; }
  int lanes() const override { return 1; }
  Buffer allocate(std::size_t bytes) const override { return allocate_host(bytes); }

  std::string description() const override {
    return fmt::format("FFTW on the CPU, {} thread{}", workers_.size(),
                       workers_.size() == 1 ? "" : "s");
  }

  EngineTimes process(int /*lane*/, const std::shared_ptr<const Tables>& tables,
                      const std::byte* input, std::byte* output) override {
    const std::uint64_t started = monotonic_ns();
    Steps steps = tables->steps();
    if (steps.background == Background::frame_mean) {
      find_frame_mean(steps, input);
      steps.background_curve = frame_mean_.data();
    }
    constexpr int kSamplesInPiece = 1 << 15;  // about 50 us of work
    team_.share(steps.lines, std::max(1, kSamplesInPiece / steps.fft_size),
                [&](int member, int first, int end) {
                  workers_[member].process(steps, input, first, end, output);
                });
    return {0, monotonic_ns() - started, 0};
  }

 private:
  // Shared out by columns, so that the sums do not depend on who took which piece.
  void find_frame_mean(const Steps& steps, const std::byte* input) {
    constexpr int kColumns = 256;
    team_.share(steps.samples * steps.components, kColumns, [&](int, int first, int end) {
      std::array<double, kColumns> sums{};
      with_format(steps.format, [&](auto format) {
        for (int line = 0; line < steps.lines; ++line) {
          const auto* const words = line_of<decltype(format)::value>(steps, input, line);
          for (int i = first; i < end; ++i) {
            sums[i - first] += decode<decltype(format)::value>(words, i, steps.shift);
          }
        }
      });
      for (int i = first; i < end; ++i) {
        frame_mean_[i] = static_cast<float>(sums[i - first] / steps.lines);
      }
    });
  }

  std::vector<LineWorker> workers_;
  std::vector<float> frame_mean_;
  Team team_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Layout& layout, int threads) {
  return std::make_unique<CpuEngine>(layout, threads > 0 ? threads : available_cores());
}

}  // namespace spectrad::cpu
