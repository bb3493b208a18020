#include "pipeline/combine/side_jobs.hpp"

#include <algorithm>
#include <climits>

#include "pipeline/steps/window.hpp"

namespace spectrad {
namespace {

/// From the first to the last bin of the outputs that combine repeats.
IndexRange registered_bins(const Layout& layout) {
  IndexRange bins{INT_MAX, INT_MIN};
  for (const OutputShape& shape : layout.outputs) {
    if (shape.repeats == Repeats::each) continue;
    bins = {std::min(bins.first, shape.first_bin),
            std::max(bins.end, shape.first_bin + shape.bins)};
  }
  return bins;
}

/// The half of the spectrum in which that bin lies.
IndexRange half_of(int bin, int fft_size) {
  const int middle = fft_size / 2;
  if (bin < 0) return bin < -middle ? IndexRange{-fft_size, -middle} : IndexRange{-middle, 0};
  return bin <= middle ? IndexRange{0, middle + 1} : IndexRange{middle + 1, fft_size};
}

/// The bins of real samples' one half, here without bin M/2, which would only misalign the rows.
IndexRange profiled_half(int bin, int fft_size) {
  const IndexRange half = half_of(bin, fft_size);
  return half.first == 0 ? IndexRange{0, std::max(fft_size / 2, 1)} : half;
}

/// The profile reaches past the outputs' bins, so that it holds whatever may move into them.
IndexRange profile_bins(const Layout& layout) {
  constexpr int kFadingBins = 6;
  const int size = layout.fft_size;
  if (registers_both_halves(layout)) return profiled_half(0, size);
  const IndexRange bins = registered_bins(layout);
  const IndexRange limits = components_of(layout.frame.format) == 2
                                ? IndexRange{std::max(bins.end, 0) - size, size}
                                : profiled_half(bins.first, size);
  const int margin = layout.scan.max_shift + kFadingBins;
  const int first = std::max(bins.first - margin, limits.first);
  return {first, std::min({bins.end + margin, limits.end, first + size})};
}

Layout profile_layout(Layout layout) {
  const IndexRange bins = profile_bins(layout);
  OutputShape shape{bins.first, bins.end - bins.first};
  shape.average = layout.transformed_lines();
  shape.combines_channels = layout.frame.kept_channels() > 1;
  layout.outputs = {shape};
  layout.scan = {};
  return layout;
}

Layout still_layout(Layout layout) {
  layout.scan.max_shift = 0;
  for (OutputShape& shape : layout.outputs) {
    shape.used = shape.used && shape.repeats == Repeats::each;
  }
  return layout;
}

}  // namespace

std::vector<Layout> side_layouts(const Layout& layout) {
  if (!layout.registers()) return {};
  std::vector<Layout> sides{profile_layout(layout)};
  if (std::any_of(layout.outputs.begin(), layout.outputs.end(),
                  [](const OutputShape& shape) { return shape.repeats == Repeats::each; })) {
    sides.push_back(still_layout(layout));
  }
  for (Layout& side : sides) side.half_precision = false;
  return sides;
}

Tuning side_tuning(Side side, Tuning tuning) {
  if (side == kStillSide) return tuning;
  // A further Hann window broadens every peak until whole bins sample it well, whatever the user's.
  const Curve hann = make_window(WindowKind::hann, static_cast<int>(tuning.window.size()));
  for (std::size_t m = 0; m < hann.size(); ++m) tuning.window[m] *= hann[m];
  tuning.outputs = {OutputTuning{}};
  return tuning;
}

Layout without_side_outputs(Layout layout) {
  if (!layout.registers()) return layout;
  for (OutputShape& shape : layout.outputs) {
    shape.used = shape.used && shape.repeats != Repeats::each;
  }
  return layout;
}

bool registers_both_halves(const Layout& layout) {
  if (!layout.registers() || components_of(layout.frame.format) == 2) return false;
  const IndexRange bins = registered_bins(layout);
  return bins.end > half_of(bins.first, layout.fft_size).end;
}

}  // namespace spectrad
