#include "pipeline/tables.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace spectrad {
namespace {

// The block holds four tables, each with room for fft_size entries of eight bytes.
enum Table { kBackground, kPositions, kWindow, kPhasors, kTableCount };

std::size_t offset_of(Table table, int fft_size) {
  const std::size_t aligned_entries = (fft_size + std::size_t{15}) / 16 * 16;
  return aligned_entries * 8 * table;
}

Position position_at(double place, int samples) {
  const double clamped = std::clamp(place, 0.0, samples - 1.0);
  const double index = std::floor(clamped);
  return {static_cast<int>(index), static_cast<float>(clamped - index)};
}

Steps describe(const Layout& layout, const Tuning& tuning) {
  const FrameShape& frame = layout.frame;
  const double full_scale = layout.type == ValueType::u8 ? 255 : 65535;
  Steps steps{};
  steps.lines = frame.lines;
  steps.samples = frame.samples;
  steps.components = components_of(frame.format);
  steps.line_bytes = static_cast<int>(frame.line_bytes());
  steps.format = frame.format;
  steps.shift = frame.shift;
  steps.background = tuning.background;
  steps.interpolation = tuning.interpolation;
  steps.complex = steps.components == 2 || !tuning.phase.empty() || layout.fft_size % 2 != 0;
  steps.fft_size = layout.fft_size;
  steps.first_bin = layout.first_bin;
  steps.columns = layout.columns;
  steps.scale = tuning.scale;
  steps.type = layout.type;
  steps.low = static_cast<float>(tuning.range[0]);
  steps.gain = static_cast<float>(full_scale / (tuning.range[1] - tuning.range[0]));
  return steps;
}

}  // namespace

Tables::Tables(const Layout& layout, const Tuning& tuning)
    : steps_(describe(layout, tuning)),
      range_{static_cast<float>(tuning.range[0]), static_cast<float>(tuning.range[1])},
      block_(bytes_for(layout)) {
  const auto put = [&](Table table, std::size_t index, auto entry) {
    std::memcpy(&block_[offset_of(table, layout.fft_size) + index * sizeof entry], &entry,
                sizeof entry);
  };
  for (std::size_t m = 0; m < static_cast<std::size_t>(steps_.samples); ++m) {
    if (tuning.background == Background::curve) {
      put(kBackground, m * steps_.components, static_cast<float>(tuning.background_curve.at(m)));
    }
    if (tuning.interpolation != Interpolation::none) {
      put(kPositions, m, position_at(tuning.positions.at(m), steps_.samples));
    }
    const double weight = tuning.window.at(m);
    const double phase = tuning.phase.empty() ? 0 : tuning.phase.at(m);
    put(kWindow, m, static_cast<float>(weight));
    put(kPhasors, m,
        Complex{static_cast<float>(weight * std::cos(phase)),
                static_cast<float>(-weight * std::sin(phase))});
  }
}

std::size_t Tables::bytes_for(const Layout& layout) {
  return offset_of(kTableCount, layout.fft_size);
}

Steps Tables::steps(const void* base) const {
  const auto at = [&](Table table) -> const void* {
    return static_cast<const std::byte*>(base) + offset_of(table, steps_.fft_size);
  };
  Steps steps = steps_;
  steps.background_curve = static_cast<const float*>(at(kBackground));
  steps.positions = static_cast<const Position*>(at(kPositions));
  steps.window = static_cast<const float*>(at(kWindow));
  steps.phasors = static_cast<const Complex*>(at(kPhasors));
  return steps;
}

}  // namespace spectrad
