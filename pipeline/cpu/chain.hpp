#pragma once

#include <memory>
#include <optional>

#include "pipeline/combine/aligner.hpp"
#include "pipeline/cpu/line_worker.hpp"
#include "pipeline/cpu/passes.hpp"

namespace spectrad::cpu {

/// All of a frame's arithmetic, divided among a pool's threads, and the state that outlasts a
/// frame.
class Chain {
 public:
  Chain(const Layout& layout, ThreadPool& pool, int threads);

  const Layout& layout() const { return combiner_.layout(); }

  /// A result's view is null where `plan` gives none.
  void run(const Tables& tables, const FramePlan& plan, const std::byte* spectra,
           const PerOutput<OutputView>& results);

 private:
  InputView samples_of(const std::byte* spectra, IndexRange lines, int channel);
  void transform(const Combiner::Run& run, const std::byte* spectra);
  void find_frame_mean(const Steps& steps, InputView input, int lines);

  Combiner combiner_;
  Combiner::Scratch scratch_ = combiner_.make_scratch();
  std::vector<LineWorker> workers_;
  std::size_t lead_bytes_;
  std::vector<std::byte> leads_;  // Each channel's last samples, with which the next frame starts.
  Buffer unpacked_;               // One channel's lead, and then its samples of this frame.
  std::vector<float> frame_mean_;
  ThreadPool& pool_;
  CpuPasses passes_;
  std::optional<Aligner> aligner_;
  Aligner::Scratch aligning_;
  std::vector<std::unique_ptr<Chain>> sides_;
};

}  // namespace spectrad::cpu
