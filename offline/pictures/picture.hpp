// Turns a result into a grey picture, and that into a PNG file.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "spectrad/frame_header.hpp"

namespace spectrad {

// Turns results into grey pictures.

/// The values that become black and white.
using Levels = std::array<double, 2>;

/// Returns a result's values in its own scale, whatever its type. Complex ones give magnitudes.
std::vector<float> to_floats(const FrameHeader& header, const std::byte* payload);

/// Converts a frame of magnitudes or complex values to dB, whatever its type and scale.
std::vector<float> to_decibels(const FrameHeader& header, const std::byte* payload);

/// Returns the value under which this share of the finite values lies, or 0 if none is finite.
double quantile(std::vector<float> values, double share);

/// Returns the values under which these two shares of the finite values lie, or zeros if none is.
Levels quantiles(std::vector<float> values, double low_share, double high_share);

/// Chooses levels in whole dB, from the noise floor to the brightest structure. A few outliers do
/// not move them.
Levels choose_levels(std::vector<float> decibels);

std::vector<std::uint8_t> to_grey(const std::vector<float>& values, const Levels& levels);

struct GreyImage {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> pixels;  ///< Row after row, from the top.
};

std::string encode_png(const GreyImage& image);

}  // namespace spectrad
