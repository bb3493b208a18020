// The arithmetic in float64, sharing no code with the engines.
#pragma once

#include <complex>
#include <functional>
#include <random>
#include <vector>

#include "pipeline/tables.hpp"

namespace spectrad::test {

using Line = std::vector<std::complex<double>>;
using Rows = std::vector<std::vector<double>>;

/// The definition, term by term.
Line slow_dft(const Line& line);
/// The same, split by prime factors.
Line dft(const Line& line);

struct Spectra {
  const std::vector<Line>& lines() const { return channels.front(); }

  std::vector<std::vector<Line>> channels;  ///< What is kept of each channel that is kept.
  /// The frame, with noise in shifted-out bits, headers and footers.
  std::vector<std::uint8_t> bytes;
};

/// Random codes over the format's range, with a different tone in every line.
Spectra random_spectra(const FrameShape& frame, std::mt19937& random);

/// What the user's sample() or bin() is meant to do.
using OwnFunction = std::function<std::complex<double>(std::complex<double> value, int index,
                                                       int line, int channel)>;

/// Either function may be empty.
struct CodeModel {
  OwnFunction sample;
  OwnFunction bin;
};

/// All bins of one line after another.
std::vector<Line> reference_transforms(std::vector<Line> lines, const Tuning& tuning, int fft_size,
                                       const CodeModel& code = {}, int channel = 0);
Rows reference_magnitudes(const std::vector<Line>& lines, const Tuning& tuning, int fft_size);

/// The numbers in a result. A complex value gives two.
Rows rows_of(const std::byte* result, const Layout& layout, int output = 0);

}  // namespace spectrad::test
