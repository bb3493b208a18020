#include "pipeline/tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "pipeline/combine/side_jobs.hpp"
#include "pipeline/steps/resample.hpp"
#include "pipeline/steps/step.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad {
namespace {

// The block holds these tables, each with room for fft_size entries of eight bytes for each tap.
// The channels' backgrounds come last, and each takes the room that it needs.
enum Table { kPositions, kHalfWindow, kPhasors, kBackgrounds };

constexpr std::size_t aligned_bytes(std::size_t bytes) {
  return (bytes + 127) / 128 * 128;
}

std::size_t offset_of(Table table, int fft_size, int taps) {
  return aligned_bytes(std::size_t{8} * fft_size * taps) * table;
}

std::size_t background_bytes(int values) {
  return aligned_bytes(sizeof(float) * values);
}

Steps describe(const Layout& layout, const Tuning& tuning) {
  const FrameShape& frame = layout.frame;
  Steps steps{};
  steps.lines = layout.transformed_lines();
  steps.taps = layout.taps;
  steps.samples = frame.kept_samples();
  steps.resampled = layout.resampled_samples();
  steps.components = components_of(frame.format);
  steps.format = layout.is_read_in_place() ? frame.format : unpacked_format(frame.format);
  steps.shift = layout.is_read_in_place() ? frame.shift : 0;
  steps.background = tuning.background;
  steps.interpolation = tuning.interpolation;
  steps.dispersed = !tuning.phase.empty() || layout.registers();
  steps.mirrored = tuning.phase.empty() && registers_both_halves(layout);
  steps.complex = steps.components == 2 || steps.dispersed || layout.fft_size % 2 != 0;
  steps.fft_size = layout.fft_size;
  return steps;
}

}  // namespace

Tables::Tables(const Layout& layout, const Tuning& tuning)
    : steps_(describe(layout, tuning)),
      tunings_(tuning.outputs),
      pattern_segments_(tuning.pattern_segments),
      scan_offset_(tuning.scan_offset),
      code_(tuning.code),
      block_(bytes_for(layout)) {
  const IndexRange kept = layout.frame.keep_lines.value_or(IndexRange{0, layout.frame.lines});
  mean_lines_ = tuning.mean_lines.value_or(kept);
  lines_read_ = {std::min(kept.first, mean_lines_.first), std::max(kept.end, mean_lines_.end)};
  for (const Layout& side : side_layouts(layout)) {
    const auto index = static_cast<Side>(sides_.size());
    sides_.push_back(std::make_shared<const Tables>(side, side_tuning(index, tuning)));
  }
  for (int i = 0; i < layout.output_count(); ++i) {
    Output output{};
    for (const config::Step& step : config::all_steps()) {
      if (step.prepare_output != nullptr) step.prepare_output(layout, tuning, i, output);
    }
    outputs_.push_back(output);
  }
  const auto put = [&](Table table, std::size_t index, auto entry) {
    std::memcpy(&block_[offset_of(table, layout.fft_size, layout.taps) + index * sizeof entry],
                &entry, sizeof entry);
  };
  if (tuning.background == Background::curve) {
    const int values = layout.frame.kept_values();
    for (int channel = 0; channel < layout.frame.kept_channels(); ++channel) {
      const std::size_t first = channel * background_bytes(values) / sizeof(float);
      for (int i = 0; i < values; ++i) {
        put(kBackgrounds, first + i,
            static_cast<float>(background_at(tuning.background_curve, steps_.samples,
                                             steps_.components, channel, i)));
      }
    }
  }
  for (int i = 0; i < layout.window_samples(); ++i) {
    const int m = i % steps_.resampled;
    const int entry = i / steps_.resampled * layout.fft_size + m;
    if (tuning.interpolation != Interpolation::none) {
      put(kPositions, m, position_at(tuning.positions.at(m), steps_.samples));
    }
    const double weight = tuning.window.at(i);
    const double phase = tuning.phase.empty() ? 0 : tuning.phase.at(m);
    put(kHalfWindow, entry, static_cast<float>(weight / 2));
    put(kPhasors, entry,
        Complex{static_cast<float>(weight * std::cos(phase)),
                static_cast<float>(-weight * std::sin(phase))});
  }
}

std::size_t Tables::bytes_for(const Layout& layout) {
  return offset_of(kBackgrounds, layout.fft_size, layout.taps) +
         layout.frame.kept_channels() * background_bytes(layout.frame.kept_values());
}

Steps Tables::steps_in(const void* base, int channel) const {
  const auto at = [&](Table table, std::size_t offset = 0) -> const void* {
    return static_cast<const std::byte*>(base) + offset_of(table, steps_.fft_size, steps_.taps) +
           offset;
  };
  Steps steps = steps_;
  steps.background_curve = static_cast<const float*>(
      at(kBackgrounds, channel * background_bytes(steps.samples * steps.components)));
  steps.positions = static_cast<const Position*>(at(kPositions));
  steps.halved_window = static_cast<const float*>(at(kHalfWindow));
  steps.phasors = static_cast<const Complex*>(at(kPhasors));
  return steps;
}

}  // namespace spectrad
