// The formulas of the repeats, as each frame's part in the result of its place.
#pragma once

#include <cfloat>
#include <cstddef>

#include "pipeline/steps/average.hpp"

namespace spectrad {

/// Folds one frame's rows into an output's running sums. The place's last frame finishes them.
struct Folding {
  MomentSource source;
  Output output;
  int channels;
  int rows;        ///< Of each channel.
  RowLines lines;  ///< In a mean, each row weighs as much as the lines behind it.
  Repeats repeats;
  Statistic statistic;
  Projection projection;
  int repeat;  ///< Of this frame, from 0.
  bool ends_place;
  /// Three planes of channels x rows x bins. Their size does not depend on the number of repeats.
  float* sums;
  /// For a mean, the lines behind each row so far. There are two sets, which the frames write in
  /// turn, so that no thread reads what another has just written.
  float* counts;
  /// Where the first channel's projection goes, still linear. If it is null, each channel's goes to
  /// its one row of the output.
  float* picture_row;
  int picture_rows;  ///< Of each channel.
  int* edges;        ///< Each row's first column that reaches the surface's power.
};

inline constexpr int kSumPlanes = 3;

/// One value's running sums. What `a` and `b` are depends on the kind of repeats.
struct Sums {
  float power;  ///< The mean so far.
  float a;
  float b;
};

/// One row's way through the repeats. Reading is a call of its own, so that a kernel can have
/// several reads in flight.
template <Repeats kRepeats>
class RowFold {
 public:
  /// `row` counts through all channels.
  SPECTRAD_HOST_DEVICE RowFold(const Folding& folding, int row)
      : folding_(folding), weight_(reciprocal(folding.repeat + 1.0F)) {
    const std::size_t rows = std::size_t{1} * folding.channels * folding.rows;
    if constexpr (kRepeats != Repeats::each) {
      const std::size_t bins = folding.output.bins;
      powers_ = folding.sums + bins * row;
      as_ = powers_ + bins * rows;
      bs_ = as_ + bins * rows;
    }
    if constexpr (kRepeats == Repeats::mean) {
      const float before =
          folding.repeat == 0 ? 0 : folding.counts[folding.repeat % 2 * rows + row];
      const auto now = static_cast<float>(folding.lines.present(row % folding.rows));
      count_ = before + now;
      next_count_ = folding.counts + (folding.repeat + 1) % 2 * rows + row;
      weight_ = now == 0 ? 0 : before == 0 ? 1 : now * reciprocal(count_);
    }
  }

  SPECTRAD_HOST_DEVICE Sums read(int column) const {
    const int frames = folding_.repeat;
    return {keeps_power(frames) ? powers_[column] : 0, keeps_a(frames) ? as_[column] : 0,
            keeps_b(frames) ? bs_[column] : 0};
  }

  /// For any frame but a place's last.
  SPECTRAD_HOST_DEVICE void keep(int column, Sums before, Moments now) const {
    const Sums sums = add(before, now);
    const int frames = folding_.repeat + 1;
    if (keeps_power(frames)) powers_[column] = sums.power;
    if (keeps_a(frames)) as_[column] = sums.a;
    if (keeps_b(frames)) bs_[column] = sums.b;
    if (kRepeats == Repeats::mean && column == 0) *next_count_ = count_;
  }

  /// For a place's last frame. Returns the linear result.
  SPECTRAD_HOST_DEVICE Complex finish(int column, Sums before, Moments now) const {
    const Output& output = folding_.output;
    const Sums sums = add(before, now);
    if constexpr (kRepeats == Repeats::deviation) {
      return weighted(output, column, sums.power, {square_root(weight_ * sums.b), 0});
    } else if constexpr (kRepeats == Repeats::decorrelation) {
      return weighted(output, column, sums.power, {sums.b * reciprocal(folding_.repeat), 0});
    } else {
      if (kRepeats == Repeats::mean && count_ == 0) return {not_a_number(), not_a_number()};
      return weighted(output, column, sums.power,
                      value_of(output.value, sums.power, {sums.a, sums.b}));
    }
  }

  /// For a place's last frame. It compares the power that a mask would.
  SPECTRAD_HOST_DEVICE bool reaches_surface(int column, Moments now) const {
    const Sums before{keeps_power(folding_.repeat) ? powers_[column] : 0, 0, 0};
    return add(before, now).power >= folding_.output.slab.surface_power;
  }

 private:
  // Memory traffic is what a fold costs, so a plane is left alone unless it holds something that is
  // needed after so many frames.
  SPECTRAD_HOST_DEVICE bool keeps_power(int frames) const {
    return kRepeats != Repeats::each && frames > 0 &&
           (kRepeats == Repeats::mean || folding_.output.mask_power > 0 ||
            folding_.output.slab.follows_surface);
  }
  SPECTRAD_HOST_DEVICE bool keeps_a(int frames) const {
    return kRepeats != Repeats::each && frames > 0 &&
           (kRepeats != Repeats::mean || folding_.output.value != ValueKind::magnitude);
  }
  SPECTRAD_HOST_DEVICE bool keeps_b(int frames) const {
    return keeps_a(frames) && (kRepeats == Repeats::mean || frames > 1);
  }

  SPECTRAD_HOST_DEVICE Sums add(Sums sums, Moments now) const {
    if constexpr (kRepeats == Repeats::each) return {now.power, now.re, now.im};
    if (kRepeats == Repeats::mean && weight_ == 0) return sums;
    if (kRepeats == Repeats::mean && folding_.statistic == Statistic::max) {
      return {higher_of(sums.power, now.power), 0, 0};
    }
    sums.power += weight_ * (now.power - sums.power);
    if constexpr (kRepeats == Repeats::mean) {
      sums.a += weight_ * (now.re - sums.a);
      sums.b += weight_ * (now.im - sums.b);
    } else if constexpr (kRepeats == Repeats::deviation) {
      // Welford's method: a is the mean magnitude, and b the sum of squared deviations from it.
      const float step = square_root(now.power) - sums.a;
      sums.a += weight_ * step;
      sums.b += (1 - weight_) * step * step;
    } else {
      // a is the previous magnitude. 1 - 2xy / (x^2 + y^2) is summed as (x - y)^2 / (x^2 + y^2),
      // which stays accurate near 0.
      const float level = square_root(now.power);
      const float both = sums.a * sums.a + now.power;
      const float step = level - sums.a;
      if (folding_.repeat > 0 && !(both < FLT_MIN)) sums.b += step * step * reciprocal(both);
      sums.a = level;
    }
    return sums;
  }

  const Folding& folding_;
  float weight_;  // This frame's share of a mean over the frames so far.
  float count_ = 0;
  float* next_count_ = nullptr;
  float* powers_ = nullptr;
  float* as_ = nullptr;
  float* bs_ = nullptr;
};

/// Calls `action` with what the source holds and with the repeats, as compile-time constants.
template <class Action>
void with_variant(const Folding& folding, Action action) {
  with_holding(folding.source, [&](auto holds) {
    using R = Repeats;
    switch (folding.repeats) {
      case R::each: return action(holds, std::integral_constant<R, R::each>{});
      case R::mean: return action(holds, std::integral_constant<R, R::mean>{});
      case R::deviation: return action(holds, std::integral_constant<R, R::deviation>{});
      case R::decorrelation: return action(holds, std::integral_constant<R, R::decorrelation>{});
    }
  });
}

}  // namespace spectrad
