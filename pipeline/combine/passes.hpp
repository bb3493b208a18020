#pragma once

#include "pipeline/steps/average.hpp"
#include "pipeline/steps/fixed_pattern.hpp"
#include "pipeline/steps/projection.hpp"
#include "pipeline/steps/registration.hpp"
#include "pipeline/steps/repeats.hpp"

namespace spectrad {

/// All channels' en-face pictures while their volume is being scanned. The values are still linear.
struct Picture {
  float* values;
  int rows;
  int columns;
};

/// One output's second FFT. Both views have a column for each of its bins.
struct ColumnTransform {
  int output;
  InputView lines;  ///< Complex, for one channel after another.
  /// The rows of Combiner::map_store(), for each channel or each part of Fusion::channel_parts.
  OutputView map;
};

/// The loops of the steps across lines and frames, as one kind of processor runs them. Each pass
/// sees what the one before it wrote.
class Passes {
 public:
  virtual ~Passes() = default;

  virtual void align(const Alignment& alignment) = 0;
  virtual void find_pattern(const PatternSearch& search) = 0;
  virtual void second_fft(const ColumnTransform& transform) = 0;
  virtual void average(const Averaging& averaging) = 0;
  /// Fills the edges of a folding that ends its place, and changes nothing else.
  virtual void find_edges(const Folding& folding) = 0;
  virtual void fold(const Folding& folding) = 0;
  /// Makes every value NaN.
  virtual void clear(const Picture& picture) = 0;
  virtual void store(const Picture& picture, const Output& output) = 0;
};

/// A sum of moments whose other parts are 0, at a third of the cost.
class PowerSum {
 public:
  SPECTRAD_HOST_DEVICE void add(Moments term) { power_.add(term.power); }
  SPECTRAD_HOST_DEVICE Moments sum() const { return {power_.sum(), 0, 0}; }

 private:
  CompensatedSum<float> power_;
};

/// Calls `action` with what the source holds as a compile-time constant, and with an empty sum of
/// the kind that the statistic needs.
template <class Action>
void with_variant(const Averaging& averaging, Action action) {
  with_holding(averaging.source, [&](auto holds) {
    if (averaging.statistic == Statistic::max) return action(holds, HighestPower{});
    constexpr bool kHasPowersAlone = decltype(holds)::value == MomentSource::Holds::magnitudes;
    action(holds, std::conditional_t<kHasPowersAlone, PowerSum, CompensatedSum<Moments>>{});
  });
}

}  // namespace spectrad
