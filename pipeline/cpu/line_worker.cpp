#include "pipeline/cpu/line_worker.hpp"

#include <algorithm>
#include <cstring>

#include "pipeline/twiddles.hpp"
#include "pipeline/unpack.hpp"

namespace spectrad::cpu {
namespace {

constexpr int kMargin = 8;

// Measured plans differ from run to run, and their rounding with them. These are reproducible.
// Out of place they leave their input alone, so the zeros that pad a line stay.
Plan plan(int points, const Array<Complex>& from, const Array<Complex>& to) {
  return make_plan([&] {
    return fftwf_plan_dft_1d(points, as_fftw(from), as_fftw(to), FFTW_FORWARD, FFTW_ESTIMATE);
  });
}

[[gnu::always_inline]] inline void prefetch_quarter(const std::byte* start, std::size_t bytes,
                                                    int quarter) {
  constexpr std::size_t kCacheLine = 64;
  for (std::size_t at = bytes * quarter / 4; at < bytes * (quarter + 1) / 4; at += kCacheLine) {
    __builtin_prefetch(start + at, 0, 2);
  }
}

void subtract_own_mean(const Steps& steps, float* values) {
  const int count = steps.taps * steps.samples * steps.components;
  for (int part = 0; part < steps.components; ++part) {
    double sum = 0;
    for (int i = part; i < count; i += steps.components) sum += values[i];
    const double mean = sum / steps.samples / steps.taps;
    for (int i = part; i < count; i += steps.components) {
      values[i] = static_cast<float>(values[i] - mean);
    }
  }
}

template <Interpolation kInterpolation>
void interpolate_line(const Steps& steps, const float* values, float* resampled) {
  const std::ptrdiff_t stride = steps.components;
  for (int part = 0; part < stride; ++part) {
    const auto tap = [=](int index) { return values[index * stride + part]; };
    for (int m = 0; m < steps.resampled; ++m) {
      resampled[m * stride + part] = interpolate_at<kInterpolation>(steps.positions[m], tap);
    }
  }
}

}  // namespace

LineWorker::LineWorker(const Layout& layout)
    : decoded_(layout.taps * layout.frame.kept_values() + 2 * kMargin),
      resampled_(layout.resampled_samples() * components_of(layout.frame.format)),
      real_line_(layout.fft_size / 2),
      complex_line_(layout.fft_size),
      spectrum_(layout.fft_size),
      mirror_(layout.fft_size / 4 + 1),
      magnitudes_(layout.fft_size),
      decibels_(layout.fft_size),
      twiddles_(split_twiddles(layout.fft_size)),
      half_plan_(plan(layout.fft_size / 2, real_line_, spectrum_)),
      full_plan_(plan(layout.fft_size, complex_line_, spectrum_)) {}

float* LineWorker::decode_line(const Steps& steps, InputView input, int line) {
  float* const values = decoded_.get() + kMargin;
  const int count = steps.taps * steps.samples * steps.components;
  if (line < steps.absent_rows) {
    std::fill_n(values, count, not_a_number());
    return values;
  }
  with_reader(steps, input, [&](auto read) {
    for (int i = 0; i < count; ++i) values[i] = read(line, i);
  });
  if (steps.background == Background::line_mean) {
    subtract_own_mean(steps, values);
  } else if (steps.background != Background::none) {
    for (int i = 0; i < count; ++i) values[i] -= steps.background_curve[i];
  }
  return values;
}

const float* LineWorker::resample(const Steps& steps, float* values) {
  if (steps.interpolation == Interpolation::none) return values;
  repeat_end_samples(values, steps.samples, steps.components);
  if (steps.interpolation == Interpolation::cubic) {
    interpolate_line<Interpolation::cubic>(steps, values, resampled_.get());
  } else {
    interpolate_line<Interpolation::linear>(steps, values, resampled_.get());
  }
  return resampled_.get();
}

/// Calls `put(entry, weighted)` for each of a tap's samples and its entry in the FFT's input.
template <class Put>
void LineWorker::weigh_tap(const Steps& steps, const float* values, std::ptrdiff_t tap, Put put) {
  values += tap * steps.samples * steps.components;
  const float* const halved_window = steps.halved_window + tap * steps.fft_size;
  const Complex* const phasors = steps.phasors + tap * steps.fft_size;
  Complex* const line = complex_line_.get();
  if (!steps.complex) {
    auto* const samples = reinterpret_cast<float*>(real_line_.get());
    for (int m = 0; m < steps.resampled; ++m) put(samples[m], values[m] * halved_window[m]);
  } else if (steps.components == 1) {
    for (int m = 0; m < steps.resampled; ++m) put(line[m], values[m] * phasors[m]);
  } else {
    for (std::ptrdiff_t m = 0; m < steps.resampled; ++m) {
      put(line[m], Complex{values[2 * m], values[2 * m + 1]} * phasors[m]);
    }
  }
}

void LineWorker::apply_window(const Steps& steps, const float* values) {
  weigh_tap(steps, values, 0, [](auto& entry, auto weighted) { entry = weighted; });
  for (int tap = 1; tap < steps.taps; ++tap) {
    weigh_tap(steps, values, tap, [](auto& entry, auto weighted) { entry = entry + weighted; });
  }
}

// With the mirrors laid out forwards, as whole words, this loop and those that read them vectorise.
const Complex* LineWorker::lay_out_mirrors(int half) {
  const Complex* const z = spectrum_.get();
  Complex* const mirror = mirror_.get();
  mirror[0] = z[0];
  for (int k = 1; k <= half / 2; ++k) std::memcpy(&mirror[k], &z[half - k], sizeof(Complex));
  return mirror;
}

// Takes a real line's magnitudes from its half-size FFT, which beats FFTW's real transform.
void LineWorker::find_real_magnitudes(const Steps& steps) {
  const int half = steps.fft_size / 2;
  const Complex* const z = spectrum_.get();
  const Complex* const twiddles = twiddles_.data();
  float* const levels = magnitudes_.get();
  const Complex* const mirror = lay_out_mirrors(half);
  for (int k = 0; k < (half + 1) / 2; ++k) {
    const BinPair bins = split_bins(z[k], mirror[k], twiddles[k]);
    levels[k] = magnitude(bins.at_k);
    levels[half - k] = magnitude(bins.at_half_less_k);
  }
  if (half % 2 == 0) levels[half / 2] = magnitude(middle_bin(z[half / 2]));
}

void LineWorker::find_complex_magnitudes(const Outputs& outputs) {
  int first = outputs[0].first_bin;
  int end = 0;
  for (const Output& output : outputs) {
    first = std::min(first, output.first_bin);
    end = std::max(end, output.end_bin());
  }
  std::transform(spectrum_.get() + first, spectrum_.get() + end, magnitudes_.get() + first,
                 [](Complex bin) { return magnitude(bin); });
}

void LineWorker::store_magnitudes(const Steps& steps, const Output& output, int line) {
  // Of a real line's spectrum we have the lower half. The upper half mirrors it.
  const int end = output.end_bin();
  const int computed_end = steps.complex ? end : std::min(end, steps.fft_size / 2 + 1);
  const int computed_first = computed_end < end ? 0 : output.first_bin;

  float* levels = magnitudes_.get();
  if (output.scale == Scale::db) {
    std::transform(levels + computed_first, levels + computed_end, decibels_.get() + computed_first,
                   [](float level) { return decibels(level); });
    levels = decibels_.get();
  }
  std::reverse_copy(levels + steps.fft_size - end + 1, levels + steps.fft_size - computed_end + 1,
                    levels + computed_end);

  with_row(output, line, [&](auto* row) {
    using Stored = std::remove_pointer_t<decltype(row)>;
    // The copy lets the compiler see that a store through a byte pointer does not change it.
    std::transform(
        levels + output.first_bin, levels + end, row,
        [quantiser = output.quantiser](float level) { return quantiser.convert<Stored>(level); });
  });
}

/// Turns a real line's half-size FFT into its whole spectrum, in place.
void LineWorker::split_real_spectrum(const Steps& steps) {
  const int half = steps.fft_size / 2;
  Complex* const z = spectrum_.get();
  const Complex* const mirror = lay_out_mirrors(half);
  for (int k = 0; k < (half + 1) / 2; ++k) {
    const BinPair bins = split_bins(z[k], mirror[k], twiddles_[k]);
    z[k] = bins.at_k;
    z[half - k] = bins.at_half_less_k;
  }
  if (half % 2 == 0) z[half / 2] = middle_bin(z[half / 2]);
  mirror_lower_half(steps);
}

void LineWorker::mirror_lower_half(const Steps& steps) {
  Complex* const z = spectrum_.get();
  for (int k = 1; 2 * k < steps.fft_size; ++k) z[steps.fft_size - k] = conjugate(z[k]);
}

void LineWorker::store_bins(const Steps& steps, const Output& output, int line) const {
  const RowRange rows = output.rows_showing(line);
  for (int row = rows.first; row < rows.end; ++row) {
    for (int column = 0; column < output.bins; ++column) {
      store_bin(output, row, column, spectrum_.get()[output.bin_of(column, steps.fft_size)]);
    }
  }
}

// On x86 a second copy uses AVX2 where the processor has it, with the same results. The choice is
// made by the loader, before ThreadSanitizer is ready for it.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
[[gnu::target_clones("avx2", "default"), gnu::flatten]]
#endif
void LineWorker::run_steps(const Steps& steps, InputView input, const Outputs& outputs, int line) {
  const bool plain = all_plain(outputs);
  const int next_line = std::min(line + 1, steps.lines - 1);
  const int line_bytes = steps.samples * steps.components * bits_of(steps.format) / 8;
  // A quarter is fetched between each two steps, so that main memory works while the core does.
  const auto fetch_ahead = [&](int quarter) {
    prefetch_quarter(input.row(next_line), line_bytes, quarter);
    for (const Output& output : outputs) {
      if (!plain) break;
      prefetch_quarter(output.view.row(line), output.bins * value_bytes(output.type), quarter);
    }
  };

  float* const decoded = decode_line(steps, input, line);
  fetch_ahead(0);
  apply_window(steps, resample(steps, decoded));
  fetch_ahead(1);
  fftwf_execute(steps.complex ? full_plan_.get() : half_plan_.get());
  if (steps.mirrored) mirror_lower_half(steps);
  fetch_ahead(2);
  if (plain) {
    steps.complex ? find_complex_magnitudes(outputs) : find_real_magnitudes(steps);
  } else if (!steps.complex) {
    split_real_spectrum(steps);
  }
  fetch_ahead(3);
  for (const Output& output : outputs) {
    plain ? store_magnitudes(steps, output, line) : store_bins(steps, output, line);
  }
}

void LineWorker::process(const Steps& steps, InputView input, const Outputs& outputs, int first,
                         int end) {
  for (int line = first; line < end; ++line) run_steps(steps, input, outputs, line);
}

}  // namespace spectrad::cpu
