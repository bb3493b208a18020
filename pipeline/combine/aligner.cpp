#include "pipeline/combine/aligner.hpp"

#include <algorithm>

#include "pipeline/combine/side_jobs.hpp"

namespace spectrad {
namespace {

/// Past half of the profile, the overlap can leave the sample out of both frames, and the smooth
/// rest may match better than the true shift does.
int longest_shift(const Alignment& alignment) {
  int weighted_columns = 0;
  for (int column = 0; column < alignment.columns; ++column) {
    if (column_weight(alignment, column) > 0) ++weighted_columns;
  }
  return weighted_columns / 2;
}

}  // namespace

Aligner::Aligner(const Layout& layout, EngineMemory memory) : memory_(memory) {
  for (int i = 0; i < layout.output_count(); ++i) {
    if (layout.outputs[i].used && layout.outputs[i].repeats != Repeats::each) outputs_.push_back(i);
  }
  const OutputShape profile = side_layouts(layout)[kProfileSide].outputs[0];
  alignment_.columns = profile.bins;
  alignment_.first_bin = profile.first_bin;
  alignment_.fft_size = layout.fft_size;
  alignment_.samples = layout.resampled_samples();
  // A smooth source spreads over five bins before padding, and smoothing reaches two further.
  alignment_.zero_bins = 5 * layout.fft_size / layout.resampled_samples() + 2;
  alignment_.max_shift = std::min(layout.scan.max_shift, longest_shift(alignment_));
  const int pitch = alignment_.columns + kProfileMargin;
  const std::vector<ProfilePoint> zeros(std::size_t{2} * pitch);
  smoothed_ = memory_.copy_of(zeros.data(), zeros.size() * sizeof(ProfilePoint));
  alignment_.first = as<ProfilePoint>(smoothed_);
  alignment_.latest = alignment_.first + pitch;
}

Aligner::Scratch Aligner::make_scratch() const {
  constexpr int kMostPadding = 1024;  // A kernel reads whole blocks of a table.
  const std::vector<Complex> zeros(alignment_.fft_size + kMostPadding);
  return {memory_.allocate(profile_bytes()),
          memory_.copy_of(zeros.data(), zeros.size() * sizeof(Complex))};
}

bool Aligner::is_due(const FramePlan& plan) const {
  return std::any_of(outputs_.begin(), outputs_.end(),
                     [&](int output) { return plan.outputs[output].takes_frame; });
}

PerOutput<OutputView> Aligner::profile_in(const Scratch& scratch) const {
  return {OutputView{scratch.profile.get(), profile_bytes()}};
}

void Aligner::align(const FramePlan& plan, const Scratch& scratch, const Complex* phasors,
                    Passes& passes) const {
  Alignment alignment = alignment_;
  alignment.profile = as<float>(scratch.profile);
  alignment.phasors = phasors;
  alignment.ramped = as<Complex>(scratch.ramped);
  // An output that joins a place late must follow those that already have a first frame.
  alignment.is_first = std::none_of(outputs_.begin(), outputs_.end(), [&](int output) {
    return plan.outputs[output].takes_frame && plan.outputs[output].repeat > 0;
  });
  passes.align(alignment);
}

}  // namespace spectrad
