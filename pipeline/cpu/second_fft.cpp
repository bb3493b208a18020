#include "pipeline/cpu/second_fft.hpp"

#include <algorithm>

#include "common/base/rounding.hpp"

namespace spectrad::cpu {

SecondFft::SecondFft(const Layout& layout, int output, int threads)
    : channels_(layout.frame.kept_channels()),
      bins_(layout.outputs[output].bins),
      size_(layout.outputs[output].second_size),
      keeps_magnitudes_(layout.outputs[output].value == ValueKind::magnitude),
      window_(layout.outputs[output].second_window.begin(),
              layout.outputs[output].second_window.end()) {
  const std::size_t values = std::size_t{kColumns} * size_;
  for (int i = 0; i < threads; ++i) {
    strips_.push_back({Array<Complex>(values), Array<Complex>(values)});
  }
  // Out of place it leaves its input alone, so the zeros that pad a column stay.
  plan_ = make_plan([&] {
    return fftwf_plan_many_dft(1, &size_, kColumns, as_fftw(strips_[0].windowed), nullptr, 1, size_,
                               as_fftw(strips_[0].spectra), nullptr, 1, size_, FFTW_FORWARD,
                               FFTW_ESTIMATE);
  });
}

void SecondFft::run(const ColumnTransform& transform, ThreadPool& pool) const {
  constexpr int kValuesForThread = 1 << 15;
  const int strips = ceil_div(bins_, kColumns);
  pool.parallel_for(channels_ * strips, std::max(1, kValuesForThread / kColumns / size_),
                    [&](int worker, int first, int end) {
                      for (int i = first; i < end; ++i) {
                        transform_strip(transform, strips_[worker], i / strips,
                                        i % strips * kColumns);
                      }
                    });
}

void SecondFft::transform_strip(const ColumnTransform& transform, const Strip& strip, int channel,
                                int first) const {
  const int lines = static_cast<int>(window_.size());
  const int width = std::min(kColumns, bins_ - first);
  for (int line = 0; line < lines; ++line) {
    const Complex* const bins = transform.lines.row<const Complex>(channel * lines + line) + first;
    for (int i = 0; i < width; ++i)
      strip.windowed.get()[i * size_ + line] = window_[line] * bins[i];
  }
  fftwf_execute_dft(plan_.get(), as_fftw(strip.windowed), as_fftw(strip.spectra));
  const OutputView map = transform.map.from_row(channel * size_);
  for (int row = 0; row < size_; ++row) {
    const int bin = (row + size_ - size_ / 2) % size_;
    for (int i = 0; i < width; ++i) {
      const Complex value = strip.spectra.get()[i * size_ + bin];
      if (keeps_magnitudes_) {
        map.row<float>(row)[first + i] = magnitude(value);
      } else {
        map.row<Complex>(row)[first + i] = value;
      }
    }
  }
}

}  // namespace spectrad::cpu
