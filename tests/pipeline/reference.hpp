// The arithmetic in float64, sharing no code with the engines.
#pragma once

#include <complex>
#include <random>
#include <vector>

#include "pipeline/tables.hpp"

namespace spectrad::test {

using Line = std::vector<std::complex<double>>;

/// The definition, term by term.
Line slow_dft(const Line& line);
/// The same, split by prime factors.
Line dft(const Line& line);

struct Spectra {
  std::vector<Line> lines;
  std::vector<std::uint8_t>
      bytes;  ///< The same in the frame's format, with noise in shifted-out bits.
};

/// Random codes over the format's range, with a different tone in every line.
Spectra random_spectra(const FrameShape& frame, std::mt19937& random);

/// The linear magnitudes of all bins of one line after another.
std::vector<std::vector<double>> reference_magnitudes(std::vector<Line> lines, const Tuning& tuning,
                                                      int fft_size);

}  // namespace spectrad::test
