#include "imaging/line_set.hpp"

#include <algorithm>
#include <cmath>

namespace spectrad {

void LineSet::add_line(const FrameShape& shape, const std::byte* frame, int line) {
  with_format(shape.format, [&](auto format) {
    constexpr SampleFormat kFormat = decltype(format)::value;
    const auto* const words =
        reinterpret_cast<const Word<kFormat>*>(frame + line * shape.line_bytes());
    for (int m = 0; m < samples_; ++m) values_.push_back(decode<kFormat>(words, m, shape.shift));
  });
}

LineSet LineSet::spread(int count) const {
  count = std::min(count, size());
  LineSet chosen(samples_);
  for (int i = 0; i < count; ++i)
    chosen.add_line(line(static_cast<int>((i + 0.5) * size() / count)));
  return chosen;
}

LineSet LineSet::unsaturated() const {
  // The format does not tell the limit: 12 bits often come in 16. But a clipped line repeats its
  // own highest or lowest value, which fringes and noise seldom do.
  std::vector<std::ptrdiff_t> repeats;
  for (int number = 0; number < size(); ++number) {
    const float* const first = line(number);
    const float* const end = first + samples_;
    const auto [lowest, highest] = std::minmax_element(first, end);
    const bool finite = std::all_of(first, end, [](float value) { return std::isfinite(value); });
    repeats.push_back(finite ? std::count(first, end, *lowest) + std::count(first, end, *highest)
                             : -1);
  }
  std::vector<std::ptrdiff_t> sorted = repeats;
  std::sort(sorted.begin(), sorted.end());
  const std::ptrdiff_t most =
      3 * std::max<std::ptrdiff_t>(sorted[sorted.size() / 4], 2) + samples_ / 100;

  LineSet kept(samples_);
  for (int number = 0; number < size(); ++number) {
    if (repeats[number] >= 0 && repeats[number] <= most) kept.add_line(line(number));
  }
  return kept;
}

Curve LineSet::mean() const {
  Curve mean(samples_);
  for (int number = 0; number < size(); ++number) {
    std::transform(mean.begin(), mean.end(), line(number), mean.begin(), std::plus<>());
  }
  for (double& value : mean) value /= size();
  return mean;
}

}  // namespace spectrad
