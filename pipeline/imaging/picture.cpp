#include "pipeline/imaging/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "common/base/errors.hpp"
#include "pipeline/levels.hpp"

namespace spectrad {
namespace {

template <class Count>
void dequantise(const FrameHeader& header, const std::byte* payload, std::vector<float>& values) {
  const auto* const counts = reinterpret_cast<const Count*>(payload);
  const float step = (header.range[1] - header.range[0]) / std::numeric_limits<Count>::max();
  // In a linear frame, a count of 0 stands for anything under half a step.
  const float least = header.scale == Scale::linear ? 0.5F : 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = header.range[0] + step * std::max<float>(counts[i], least);
  }
}

}  // namespace

std::vector<float> to_decibels(const FrameHeader& header, const std::byte* payload) {
  std::vector<float> values(std::size_t{header.rows} * header.columns);
  if (header.type == ValueType::u8) dequantise<std::uint8_t>(header, payload, values);
  if (header.type == ValueType::u16) dequantise<std::uint16_t>(header, payload, values);
  if (header.type == ValueType::f32) {
    std::copy_n(reinterpret_cast<const float*>(payload), values.size(), values.begin());
  }
  if (header.scale == Scale::linear)
    std::transform(values.begin(), values.end(), values.begin(),
                   [](float value) { return decibels(value); });
  return values;
}

Levels choose_levels(std::vector<float> decibels) {
  constexpr double kMinSpan = 10;  // A smaller span would make noise look like structure.
  decibels.erase(std::remove_if(decibels.begin(), decibels.end(),
                                [](float value) { return !std::isfinite(value); }),
                 decibels.end());
  if (decibels.empty()) return {0, kMinSpan};
  const auto quantile = [&](double fraction) -> double {
    const auto at =
        decibels.begin() + std::lround(fraction * static_cast<double>(decibels.size() - 1));
    std::nth_element(decibels.begin(), at, decibels.end());
    return *at;
  };
  const double low = std::round(quantile(0.5));
  return {low, std::max(std::ceil(quantile(0.999)), low + kMinSpan)};
}

std::vector<std::uint8_t> to_grey(const std::vector<float>& decibels, const Levels& levels) {
  const Quantiser quantiser = Quantiser::spanning(levels, 255);
  std::vector<std::uint8_t> grey(decibels.size());
  std::transform(decibels.begin(), decibels.end(), grey.begin(),
                 [quantiser](float value) { return quantiser.convert<std::uint8_t>(value); });
  return grey;
}

std::string encode_png(const std::vector<float>& decibels, std::size_t lines,
                       const Levels& levels) {
  const std::size_t bins = decibels.size() / lines;
  const std::vector<std::uint8_t> grey = to_grey(decibels, levels);
  std::vector<std::uint8_t> pixels(decibels.size());
  for (std::size_t line = 0; line < lines; ++line) {
    for (std::size_t bin = 0; bin < bins; ++bin) {
      pixels[bin * lines + line] = grey[line * bins + bin];
    }
  }

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_GRAY;
  image.width = lines;
  image.height = bins;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw fault("cannot make a PNG: {}", static_cast<const char*>(image.message));
  }
  png.resize(size);
  return png;
}

}  // namespace spectrad
