#include "offline/pictures/picture.hpp"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "common/base/errors.hpp"
#include "common/transport/header.hpp"
#include "pipeline/steps/levels.hpp"

namespace spectrad {

namespace {

template <class Count>
void dequantise(const FrameHeader& header, const std::byte* payload, float least_count,
                std::vector<float>& values) {
  const auto* const counts = reinterpret_cast<const Count*>(payload);
  const float step = (header.range[1] - header.range[0]) / std::numeric_limits<Count>::max();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = header.range[0] + step * std::max<float>(counts[i], least_count);
  }
}

std::vector<float> read_values(const FrameHeader& header, const std::byte* payload,
                               float least_count) {
  std::vector<float> values(std::size_t{header.rows} * header.columns);
  switch (header.type) {
    case ValueType::u8: dequantise<std::uint8_t>(header, payload, least_count, values); break;
    case ValueType::u16: dequantise<std::uint16_t>(header, payload, least_count, values); break;
    case ValueType::f32:
      std::copy_n(reinterpret_cast<const float*>(payload), values.size(), values.begin());
      break;
    case ValueType::c64: {
      const auto* const first = reinterpret_cast<const std::complex<float>*>(payload);
      std::transform(first, first + values.size(), values.begin(),
                     [](std::complex<float> value) { return std::abs(value); });
      break;
    }
    case ValueType::spectra: break;
  }
  return values;
}

}  // namespace

std::vector<float> to_floats(const FrameHeader& header, const std::byte* payload) {
  return read_values(header, payload, 0);
}

std::vector<float> to_decibels(const FrameHeader& header, const std::byte* payload) {
  if (header.scale == Scale::db) return to_floats(header, payload);
  // In a linear frame, a count of 0 stands for anything under half a step.
  std::vector<float> values = read_values(header, payload, 0.5F);
  std::transform(values.begin(), values.end(), values.begin(),
                 [](float value) { return decibels(value); });
  return values;
}

Levels quantiles(std::vector<float> values, double low_share, double high_share) {
  values.erase(std::remove_if(values.begin(), values.end(),
                              [](float value) { return !std::isfinite(value); }),
               values.end());
  if (values.empty()) return {0, 0};
  const auto value_at = [&](double share) -> double {
    const auto at = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), at, values.end());
    return *at;
  };
  return {value_at(low_share), value_at(high_share)};
}

double quantile(std::vector<float> values, double share) {
  return quantiles(std::move(values), share, share)[0];
}

Levels choose_levels(std::vector<float> decibels) {
  constexpr double kMinSpan = 10;  // A smaller span would make noise look like structure.
  const auto [median, brightest] = quantiles(std::move(decibels), 0.5, 0.999);
  const double low = std::round(median);
  return {low, std::max(std::ceil(brightest), low + kMinSpan)};
}

std::vector<std::uint8_t> to_grey(const std::vector<float>& values, const Levels& levels) {
  const Quantiser quantiser = Quantiser::spanning(levels[0], levels[1], 255);
  std::vector<std::uint8_t> grey(values.size());
  std::transform(values.begin(), values.end(), grey.begin(),
                 [quantiser](float value) { return quantiser.convert<std::uint8_t>(value); });
  return grey;
}

std::string encode_png(const GreyImage& image) {
  png_image writer{};
  writer.version = PNG_IMAGE_VERSION;
  writer.format = PNG_FORMAT_GRAY;
  writer.width = image.width;
  writer.height = image.height;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(writer);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&writer, png.data(), &size, 0, image.pixels.data(), 0, nullptr) ==
      0) {
    throw fault("cannot make a PNG: {}", static_cast<const char*>(writer.message));
  }
  png.resize(size);
  return png;
}

}  // namespace spectrad
