#include "pipeline/cpu/chain.hpp"

#include <algorithm>
#include <array>

#include "pipeline/combine/side_jobs.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad::cpu {
namespace {

constexpr int kSamplesInChunk = 1 << 15;  // about 50 us of work
constexpr EngineMemory kHostMemory{allocate_host, copy_to_host};

}  // namespace

Chain::Chain(const Layout& layout, ThreadPool& pool, int threads)
    : combiner_(without_side_outputs(layout), kHostMemory),
      lead_bytes_(sizeof(float) * components_of(layout.frame.format) * layout.lead_samples()),
      leads_(lead_bytes_ * layout.frame.kept_channels()),
      unpacked_(allocate_host(lead_bytes_ + layout.unpacked_bytes())),
      frame_mean_(layout.frame.kept_values()),
      pool_(pool),
      passes_(combiner_.layout(), pool, threads) {
  workers_.reserve(threads);
  for (int worker = 0; worker < threads; ++worker) workers_.emplace_back(layout);
  if (layout.registers()) aligning_ = aligner_.emplace(layout, kHostMemory).make_scratch();
  for (const Layout& side : side_layouts(layout)) {
    sides_.push_back(std::make_unique<Chain>(side, pool, threads));
  }
}

void Chain::run(const Tables& tables, const FramePlan& plan, const std::byte* spectra,
                const PerOutput<OutputView>& results) {
  if (aligner_ && aligner_->is_due(plan)) {
    sides_[kProfileSide]->run(*tables.sides()[kProfileSide], {}, spectra,
                              aligner_->profile_in(aligning_));
    aligner_->align(plan, aligning_, tables.steps().phasors, passes_);
  }
  if (sides_.size() > kStillSide) {
    sides_[kStillSide]->run(*tables.sides()[kStillSide], plan, spectra, results);
  }
  for (int channel = 0; plan.has_frame && channel < layout().frame.kept_channels(); ++channel) {
    transform({tables, plan, results, scratch_, channel}, spectra);
  }
  combiner_.combine({tables, plan, results, scratch_}, passes_);
}

/// Each row of the view starts one of those lines of the frame, or a segment, so rows may overlap.
InputView Chain::samples_of(const std::byte* spectra, IndexRange lines, int channel) {
  const FrameShape& frame = layout().frame;
  const InputView stored = frame.kept_lines_of(spectra).moved_by(lines.first - frame.first_line());
  if (layout().is_read_in_place()) return frame.samples_of(stored, channel);
  const Unpacking unpacking(frame, channel);
  const OutputView unpacked{unpacked_.get() + lead_bytes_, sizeof(float) * unpacking.values};
  pool_.parallel_for(lines.size(), std::max(1, kSamplesInChunk / unpacking.values),
                     [&](int, int first, int end) {
                       for (int line = first; line < end; ++line) {
                         unpack_line(unpacking, stored.row(line), unpacked.row<float>(line));
                       }
                     });
  std::byte* const lead = leads_.data() + lead_bytes_ * channel;
  std::copy_n(lead, lead_bytes_, unpacked_.get());
  std::copy_n(unpacked.row(lines.size()) - lead_bytes_, lead_bytes_, lead);
  return {unpacked_.get(), sizeof(float) * components_of(frame.format) * layout().hop_samples()};
}

void Chain::transform(const Combiner::Run& run, const std::byte* spectra) {
  const Outputs outputs = combiner_.line_outputs(run);
  // The next frame's segments need this one, even if no output does.
  if (outputs.size() == 0 && lead_bytes_ == 0) return;
  const IndexRange read = run.tables.lines_read();
  const InputView samples = samples_of(spectra, read, run.channel);
  if (outputs.size() == 0) return;

  Steps steps = run.tables.steps(run.channel);
  steps.absent_rows = run.plan.absent_rows;
  if (aligner_) steps.phasors = as<Complex>(aligning_.ramped);
  if (steps.background == Background::frame_mean) {
    const IndexRange lines = run.tables.mean_lines();
    find_frame_mean(steps, samples.from_row(lines.first - read.first), lines.size());
    steps.background_curve = frame_mean_.data();
  }
  const InputView kept = samples.from_row(layout().frame.first_line() - read.first);
  pool_.parallel_for(steps.lines, std::max(1, kSamplesInChunk / steps.fft_size),
                     [&](int worker, int first, int end) {
                       workers_[worker].process(steps, kept, outputs, first, end);
                     });
}

// The work is divided by columns, so that the sums do not depend on the number of threads.
void Chain::find_frame_mean(const Steps& steps, InputView input, int lines) {
  constexpr int kColumns = 256;
  pool_.parallel_for(steps.samples * steps.components, kColumns, [&](int, int first, int end) {
    std::array<double, kColumns> sums{};
    with_reader(steps, input, [&](auto read) {
      for (int line = 0; line < lines; ++line) {
        for (int i = first; i < end; ++i) sums[i - first] += read(line, i);
      }
    });
    for (int i = first; i < end; ++i) frame_mean_[i] = static_cast<float>(sums[i - first] / lines);
  });
}

}  // namespace spectrad::cpu
