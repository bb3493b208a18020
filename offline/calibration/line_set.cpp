#include "offline/calibration/line_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pipeline/steps/background.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad {

void LineSet::add_line(const FrameShape& shape, const std::byte* frame, int line, int channel) {
  values_.resize(values_.size() + samples_);
  unpack_line({shape, channel}, shape.kept_lines_of(frame).row(line), &*(values_.end() - samples_));
}

LineSet LineSet::spread(int count) const {
  count = std::min(count, size());
  LineSet chosen(samples_);
  for (int i = 0; i < count; ++i)
    chosen.add_line(line(static_cast<int>((i + 0.5) * size() / count)));
  return chosen;
}

LineSet LineSet::unsaturated() const {
  // The format does not give the converter's limit, since 12 bits often come in 16. But a clipped
  // line repeats its own highest or lowest value, which fringes and noise seldom do.
  constexpr std::ptrdiff_t kNotFinite = 1 << 24;
  std::vector<std::ptrdiff_t> repeats;
  for (int number = 0; number < size(); ++number) {
    const float* const first = line(number);
    const float* const end = first + samples_;
    const auto [lowest, highest] = std::minmax_element(first, end);
    const bool finite = std::all_of(first, end, [](float value) { return std::isfinite(value); });
    repeats.push_back(finite ? std::count(first, end, *lowest) + std::count(first, end, *highest)
                             : kNotFinite);
  }
  const std::ptrdiff_t most =
      3 * *std::min_element(repeats.begin(), repeats.end()) + samples_ / 100;

  LineSet kept(samples_);
  for (int number = 0; number < size(); ++number) {
    if (repeats[number] != kNotFinite && repeats[number] <= most) kept.add_line(line(number));
  }
  return kept;
}

LineSet LineSet::minus(const Curve& background) const {
  LineSet rest = *this;
  for (std::size_t i = 0; i < values_.size(); ++i)
    rest.values_[i] = static_cast<float>(values_[i] - background[i % samples_]);
  return rest;
}

LineSet LineSet::minus_fitted(const Curve& background) const {
  Curve shape = background;
  const double level = std::accumulate(shape.begin(), shape.end(), 0.0) / samples_;
  for (double& value : shape) value -= level;
  const double energy = std::inner_product(shape.begin(), shape.end(), shape.begin(), 0.0);

  LineSet rest(samples_);
  for (int number = 0; number < size(); ++number) {
    const float* const values = line(number);
    const double offset = std::accumulate(values, values + samples_, 0.0) / samples_;
    const double gain =
        energy > 0 ? std::inner_product(shape.begin(), shape.end(), values, 0.0) / energy : 0;
    for (int m = 0; m < samples_; ++m)
      rest.values_.push_back(static_cast<float>(values[m] - offset - gain * shape[m]));
  }
  return rest;
}

Curve LineSet::mean() const {
  Curve mean(samples_);
  for (int number = 0; number < size(); ++number) {
    std::transform(mean.begin(), mean.end(), line(number), mean.begin(), std::plus<>());
  }
  for (double& value : mean) value /= size();
  return mean;
}

int count_lines(const Channels& channels) {
  int count = 0;
  for (const LineSet& lines : channels) count += lines.size();
  return count;
}

std::vector<Curve> split_background(const Curve& background, int samples, int channels) {
  std::vector<Curve> curves;
  curves.reserve(channels);
  for (int channel = 0; channel < channels; ++channel) {
    curves.push_back(tabulate(
        samples, [&](int m) { return background_at(background, samples, 1, channel, m); }));
  }
  return curves;
}

}  // namespace spectrad
