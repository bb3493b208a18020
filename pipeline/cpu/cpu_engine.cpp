#include "pipeline/cpu/cpu_engine.hpp"

#include <algorithm>
#include <array>

#include "common/base/clock.hpp"
#include "common/base/thread.hpp"
#include "pipeline/combine/combiner.hpp"
#include "pipeline/cpu/line_worker.hpp"
#include "pipeline/cpu/passes.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad::cpu {
namespace {

class CpuEngine final : public Engine {
 public:
  CpuEngine(const Layout& layout, int threads)
      : combiner_(layout, {allocate_host, copy_to_host}),
        lead_bytes_(sizeof(float) * components_of(layout.frame.format) * layout.lead_samples()),
        leads_(lead_bytes_ * layout.frame.kept_channels()),
        unpacked_(allocate_host(lead_bytes_ + layout.unpacked_bytes())),
        frame_mean_(layout.frame.kept_values()),
        pool_(threads),
        passes_(layout, pool_, threads) {
    workers_.reserve(threads);
    for (int worker = 0; worker < threads; ++worker) workers_.emplace_back(layout);
  }

  EngineKind kind() const override { return EngineKind::cpu; }
  int lanes() const override { return 1; }
  Buffer allocate(std::size_t bytes) const override { return allocate_host(bytes); }

  std::string description() const override {
    return fmt::format("FFTW on the CPU, {} thread{}", workers_.size(),
                       workers_.size() == 1 ? "" : "s");
  }

  EngineTimes process(int /*lane*/, const Job& job) override {
    const std::uint64_t started = monotonic_ns();
    const Layout& layout = combiner_.layout();
    const PerOutput<OutputView> results = packed_views(layout, job.results);
    for (int channel = 0; job.plan.has_frame && channel < layout.frame.kept_channels(); ++channel) {
      const Outputs outputs =
          combiner_.line_outputs({*job.tables, job.plan, results, scratch_, channel});
      // The next frame's segments need this one, even if no output does.
      if (outputs.size() == 0 && lead_bytes_ == 0) continue;
      const InputView input = samples_of(job.spectra, channel);
      Steps steps = job.tables->steps(channel);
      steps.absent_rows = job.plan.absent_rows;
      if (outputs.size() > 0) transform(steps, input, outputs);
    }
    combiner_.combine({*job.tables, job.plan, results, scratch_}, passes_);
    return {0, monotonic_ns() - started, 0};
  }

 private:
  static constexpr int kSamplesInChunk = 1 << 15;  // about 50 us of work

  /// Each row of the view starts a line or a segment, so rows may overlap.
  InputView samples_of(const std::byte* spectra, int channel) {
    const Layout& layout = combiner_.layout();
    const FrameShape& frame = layout.frame;
    const InputView lines = frame.kept_lines_of(spectra);
    if (layout.is_read_in_place()) return frame.samples_of(lines, channel);
    const Unpacking unpacking(frame, channel);
    const OutputView unpacked{unpacked_.get() + lead_bytes_, sizeof(float) * unpacking.values};
    pool_.parallel_for(frame.kept_lines(), std::max(1, kSamplesInChunk / unpacking.values),
                       [&](int, int first, int end) {
                         for (int line = first; line < end; ++line) {
                           unpack_line(unpacking, lines.row(line), unpacked.row<float>(line));
                         }
                       });
    std::byte* const lead = leads_.data() + lead_bytes_ * channel;
    std::copy_n(lead, lead_bytes_, unpacked_.get());
    std::copy_n(unpacked_.get() + layout.unpacked_bytes(), lead_bytes_, lead);
    return {unpacked_.get(), sizeof(float) * components_of(frame.format) * layout.hop_samples()};
  }

  void transform(Steps steps, InputView input, const Outputs& outputs) {
    if (steps.background == Background::frame_mean) {
      find_frame_mean(steps, input);
      steps.background_curve = frame_mean_.data();
    }
    pool_.parallel_for(steps.lines, std::max(1, kSamplesInChunk / steps.fft_size),
                       [&](int worker, int first, int end) {
                         workers_[worker].process(steps, input, outputs, first, end);
                       });
  }

  // The work is divided by columns, so that the sums do not depend on the number of threads.
  void find_frame_mean(const Steps& steps, InputView input) {
    constexpr int kColumns = 256;
    pool_.parallel_for(steps.samples * steps.components, kColumns, [&](int, int first, int end) {
      std::array<double, kColumns> sums{};
      with_reader(steps, input, [&](auto read) {
        for (int line = 0; line < steps.lines; ++line) {
          for (int i = first; i < end; ++i) sums[i - first] += read(line, i);
        }
      });
      for (int i = first; i < end; ++i) {
        frame_mean_[i] = static_cast<float>(sums[i - first] / steps.lines);
      }
    });
  }

  Combiner combiner_;
  Combiner::Scratch scratch_ = combiner_.make_scratch();
  std::vector<LineWorker> workers_;
  std::size_t lead_bytes_;
  std::vector<std::byte> leads_;  // Each channel's last samples, with which the next frame starts.
  Buffer unpacked_;               // One channel's lead, and then its samples of this frame.
  std::vector<float> frame_mean_;
  ThreadPool pool_;
  CpuPasses passes_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Layout& layout, int threads) {
  return std::make_unique<CpuEngine>(layout, threads > 0 ? threads : available_cores());
}

}  // namespace spectrad::cpu
