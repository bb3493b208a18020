// What every benchmark shares: the workload, its data, and how results are judged.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "pipeline/tables.hpp"

namespace spectrad::bench {

/// So many different frames take turns, so that no cache holds the next one.
inline constexpr int kFrames = 32;

struct Workload {
  Layout layout;
  std::shared_ptr<const Tables> tables;
  std::vector<float> window;  ///< The rivals use this instead of the tables.

  std::size_t samples() const { return layout.frame.bytes() / sizeof(std::uint16_t); }
  std::size_t bins() const { return layout.result_bytes() / sizeof(float); }
  /// The kept channels' share of a frame's input, and its share of the results.
  std::uint64_t bytes() const;
};

Workload make_workload(const Layout& layout, const Tuning& tuning);

/// Hann window, FFT, all bins, linear, f32.
Workload plain_workload(const FrameShape& frame);

/// These are the same from another layout.
/// Each line ends in 16 bytes more.
Workload line_footer_workload(FrameShape frame);
/// The second of two channels, whose lines take turns.
Workload one_channel_workload(FrameShape frame);
/// The second of two channels, whose samples take turns. They are unpacked first.
Workload alternating_channel_workload(FrameShape frame);

/// These are the plain workload with one thing changed.
/// Half the bins, in decibels, as u8.
Workload small_result_workload(const FrameShape& frame);
/// The frame's mean line is subtracted.
Workload frame_mean_workload(const FrameShape& frame);

/// Background curve, cubic resampling, Hann window, dispersion, FFT, half the bins, dB, f32.
Workload imaging_workload(const FrameShape& frame);

struct Angiogram {
  bool is_imaging;  ///< If not, the lines get only the window.
  bool registers;
  bool has_slab;  ///< Of an eighth of the bins, under a surface.
};

/// These are the imaging chain with one thing more.
/// 16-bit floats.
Workload half_precision_workload(const FrameShape& frame);
/// A second output, as u8.
Workload preview_workload(const FrameShape& frame);
/// Instead of its output, the decorrelation of four repeats, projected to an en-face picture.
Workload en_face_workload(const FrameShape& frame, Angiogram kind);
/// The fixed pattern of nine segments is removed. It needs two lines or more.
Workload fixed_pattern_workload(const FrameShape& frame);

/// kFrames frames of random 16-bit samples, end to end.
std::vector<std::uint16_t> random_frames(const FrameShape& frame);

double quantile(std::vector<double> values, double fraction);

inline double median(std::vector<double> values) {
  return quantile(std::move(values), 0.5);
}

/// ||result - expected|| / ||expected||. Throws if it is large: a wrong answer has no speed.
double checked_error(const char* name, const float* result, const std::vector<float>& expected,
                     double bound = 1e-5);

}  // namespace spectrad::bench
