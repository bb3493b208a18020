#include "pipeline/cuda/compact_tables.hpp"

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/base/rounding.hpp"
#include "pipeline/cuda/kernel_source.hpp"

namespace spectrad::cuda {
namespace {

std::uint32_t half_bits(float value) {
  return static_cast<__half_raw>(__float2half_rn(value)).x;
}

/// The samples that the kernels may look up in a table. Beside cuFFT, that is whole blocks of them.
int table_samples(const KernelPlan& plan) {
  const int in_block = plan.fft.threads * plan.held() * (plan.complex ? 1 : 2);
  return round_up(plan.fft_size, in_block);
}

std::vector<float> backgrounds(const KernelPlan& plan, const Tables& tables) {
  if (plan.background != Background::curve) return {};
  const std::size_t pitch = background_pitch(plan.frame);
  std::vector<float> values(pitch * plan.frame.kept_channels());
  for (int channel = 0; channel < plan.frame.kept_channels(); ++channel) {
    std::copy_n(tables.steps(channel).background_curve, plan.frame.kept_values(),
                &values[pitch * channel]);
  }
  return values;
}

/// kernel/load.cuh explains the two forms.
std::vector<std::uint32_t> packed_positions(const KernelPlan& plan, const Steps& steps) {
  std::vector<std::uint32_t> packed(plan.fft_size);
  for (int m = 0; m < steps.resampled; ++m) {
    const Position at = steps.positions[m];
    packed[m] = plan.half_precision
                    ? at.index * steps.components * sizeof(__half2) | half_bits(at.fraction) << 16
                    : std::llround(std::ldexp(at.index + double{at.fraction}, plan.fraction_bits));
  }
  return packed;
}

/// A phasor for each sample of a complex line, and otherwise the window at two samples. A segment's
/// last part comes first.
std::vector<Complex> weight_pairs(const KernelPlan& plan, const Steps& steps, float scale) {
  const std::ptrdiff_t in_part = table_samples(plan);
  std::vector<Complex> phasors(in_part * steps.taps);
  for (std::ptrdiff_t age = 0; age < steps.taps; ++age) {
    std::copy_n(steps.phasors + (steps.taps - 1 - age) * steps.fft_size, steps.resampled,
                phasors.begin() + age * in_part);
  }
  for (Complex& phasor : phasors) phasor = scale * phasor;
  if (plan.complex) return phasors;
  // Halving the window saves the kernel a multiplication when it splits the bins.
  std::vector<Complex> pairs(phasors.size() / 2);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    pairs[i] = 0.5F * Complex{phasors[2 * i].re, phasors[2 * i + 1].re};
  }
  return pairs;
}

/// How half precision keeps its numbers in range.
struct HalfScales {
  HalfScales(const KernelPlan& plan, const Steps& steps, const std::vector<float>& background) {
    double sum_of_weights = 0;
    for (int m = 0; m < steps.resampled; ++m) {
      const double weight = std::hypot(steps.phasors[m].re, steps.phasors[m].im);
      largest_weight = std::max(largest_weight, weight);
      sum_of_weights += weight;
    }
    // The whole span of the codes covers any sign, and a line's or a frame's own mean.
    float largest_background = 0;
    for (const float value : background) {
      largest_background = std::max(largest_background, std::abs(value));
    }
    const double largest_sample = std::ldexp(1, plan.frame.code_bits()) + largest_background;
    // The cubic overshoots by up to a quarter, and its differences reach eight samples.
    const double growth =
        std::max(8.0, 1.25 * std::sqrt(steps.components) * sum_of_weights / largest_weight);
    constexpr double kLargestHalf = 60000;  // It leaves room for rounding.
    sample_scale = std::ldexp(1, std::ilogb(kLargestHalf / (growth * largest_sample)));
  }

  double largest_weight = 1e-30;
  double sample_scale;
};

}  // namespace

std::vector<std::uint32_t> in_halves(const std::vector<Complex>& values) {
  std::vector<std::uint32_t> words;
  words.reserve(values.size());
  for (const Complex& value : values) {
    words.push_back(half_bits(value.re) | half_bits(value.im) << 16);
  }
  return words;
}

template <class Entry>
std::size_t CompactTables::append(const std::vector<Entry>& table) {
  constexpr std::size_t kCacheLine = 128;
  const auto* const bytes = reinterpret_cast<const std::byte*>(table.data());
  const std::size_t start = round_up(block_.size(), kCacheLine);
  block_.resize(start);
  block_.insert(block_.end(), bytes, bytes + table.size() * sizeof(Entry));
  return start;
}

CompactTables::CompactTables(const KernelPlan& plan, const Tables& tables) {
  const Steps steps = tables.steps();
  const std::vector<float> background = backgrounds(plan, tables);
  background_at_ = append(background);
  parameters_at_ = append(parameter_values(plan, tables.code()));

  if (plan.route == Route::staged) positions_at_ = append(packed_positions(plan, steps));
  if (plan.route == Route::taps) {
    std::vector<Position> positions(steps.positions, steps.positions + steps.resampled);
    positions.resize(table_samples(plan));
    positions_at_ = append(positions);
  }

  if (plan.half_precision) {
    const HalfScales scales(plan, steps, background);
    sample_scale_ = static_cast<float>(scales.sample_scale);
    gain_ = static_cast<float>(scales.largest_weight / scales.sample_scale);
    const auto shrink = static_cast<float>(1 / scales.largest_weight);
    weights_at_ = append(in_halves(weight_pairs(plan, steps, shrink)));
  } else if (plan.has_real_weights()) {
    std::vector<float> window;
    for (const Complex& phasor : weight_pairs(plan, steps, 1)) window.push_back(phasor.re);
    weights_at_ = append(window);
  } else {
    weights_at_ = append(weight_pairs(plan, steps, 1));
  }
}

Arguments CompactTables::arguments_for(const std::byte* base) const {
  Arguments arguments{};
  arguments.background = reinterpret_cast<const float*>(base + background_at_);
  arguments.parameters = reinterpret_cast<const float*>(base + parameters_at_);
  arguments.positions = base + positions_at_;
  arguments.weights = base + weights_at_;
  arguments.sample_scale = sample_scale_;
  arguments.gain = gain_;
  return arguments;
}

}  // namespace spectrad::cuda
