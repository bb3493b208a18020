// Turns magnitudes into grey pictures.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "spectrad/frame_header.hpp"

namespace spectrad {

/// The dB values that become black and white.
using Levels = std::array<double, 2>;

/// Converts a frame of magnitudes to dB, whatever its type and scale.
std::vector<float> to_decibels(const FrameHeader& header, const std::byte* payload);

/// Chooses levels in whole dB, from the noise floor to the brightest structure. A few outliers do
/// not move them.
Levels choose_levels(std::vector<float> decibels);

std::vector<std::uint8_t> to_grey(const std::vector<float>& decibels, const Levels& levels);

/// Encodes a grey PNG with a column for each line, and depth downward.
std::string encode_png(const std::vector<float>& decibels, std::size_t lines, const Levels& levels);

}  // namespace spectrad
