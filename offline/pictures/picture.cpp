#include "offline/pictures/picture.hpp"

#include <png.h>
#include <spdlog/fmt/fmt.h>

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

namespace {

enum class Form { cross_section, en_face, trace };

/// A result's values as they are to be shown.
struct Scaled {
  std::vector<float> values;
  Levels levels;
  std::string text;  ///< The levels and their unit.
};

Form form_of(const FrameHeader& header) {
  if (is_en_face(header)) return Form::en_face;
  const bool is_plain = header.value() == ValueKind::magnitude && header.repeats() == 0 &&
                        !header.has(ResultFlag::averaged) && !header.has(ResultFlag::projected);
  // A plain frame of one line is a cross-section like any other.
  return header.rows == 1 && !is_plain ? Form::trace : Form::cross_section;
}

/// Masked values and lost rows lie at one level, far under all others, and would take up most of
/// the grey scale. This lifts them to just under the rest.
std::vector<float> with_floor_lifted(std::vector<float> decibels) {
  constexpr float kGap = 10;
  const double floor = quantiles(decibels, 0, 1)[0];
  float next = INFINITY;
  for (const float value : decibels) {
    if (value > floor) next = std::min(next, value);
  }
  if (std::isfinite(next)) {
    for (float& value : decibels) value = std::max(value, next - kGap);
  }
  return decibels;
}

/// A trace must not clip its peak. A picture ignores its outliers.
Levels extremes_of(std::vector<float> values, Form form) {
  return form == Form::trace ? quantiles(std::move(values), 0, 1)
                             : quantiles(std::move(values), 0.01, 0.999);
}

Levels decibel_levels(const std::vector<float>& decibels, Form form) {
  // Most of a cross-section is noise. The other forms may have none, and far less contrast.
  if (form == Form::cross_section) return choose_levels(with_floor_lifted(decibels));
  constexpr double kMinSpan = 3;
  const auto [low, high] = extremes_of(with_floor_lifted(decibels), form);
  return {std::min(std::floor(low), std::ceil(high) - kMinSpan), std::ceil(high)};
}

Levels decorrelation_levels(const std::vector<float>& values, Form form) {
  constexpr double kMinSpan = 0.01;  // A smaller span would make noise look like flow.
  constexpr double kSteps = 1000;
  // Small vessels are under a thousandth of a cross-section, so its highest values are no outliers.
  const auto [lowest, highest] =
      form == Form::cross_section ? quantiles(values, 0, 1) : extremes_of(values, form);
  const double high = std::max(std::ceil(highest * kSteps) / kSteps, kMinSpan);
  return {std::min(std::floor(lowest * kSteps) / kSteps, high - kMinSpan), high};
}

Scaled scale(const FrameHeader& header, const std::byte* payload, Form form) {
  if (is_angle(header.value())) {
    return {to_floats(header, payload),
            {header.range[0], header.range[1]},
            fmt::format("{:.3g} to {:.3g} rad", header.range[0], header.range[1])};
  }
  if (header.has(ResultFlag::decorrelation) && header.scale == Scale::linear) {
    std::vector<float> values = to_floats(header, payload);
    const Levels levels = decorrelation_levels(values, form);
    return {std::move(values), levels,
            fmt::format("decorrelation {:g} to {:g}", levels[0], levels[1])};
  }
  std::vector<float> decibels = to_decibels(header, payload);
  const Levels levels = decibel_levels(decibels, form);
  return {std::move(decibels), levels, fmt::format("{:g} to {:g} dB", levels[0], levels[1])};
}

GreyImage transposed(const GreyImage& image) {
  GreyImage turned{image.height, image.width, std::vector<std::uint8_t>(image.pixels.size())};
  for (std::size_t y = 0; y < image.height; ++y) {
    for (std::size_t x = 0; x < image.width; ++x) {
      turned.pixels[x * image.height + y] = image.pixels[y * image.width + x];
    }
  }
  return turned;
}

/// Draws a white bar for each value, one pixel higher than its grey. A NaN has none.
GreyImage draw_trace(const std::vector<float>& values, const std::vector<std::uint8_t>& grey) {
  constexpr std::size_t kHeight = 256;
  GreyImage image{values.size(), kHeight, std::vector<std::uint8_t>(values.size() * kHeight)};
  for (std::size_t x = 0; x < image.width; ++x) {
    if (std::isnan(values[x])) continue;
    for (std::size_t y = kHeight - 1 - grey[x]; y < kHeight; ++y) {
      image.pixels[y * image.width + x] = UINT8_MAX;
    }
  }
  return image;
}

/// Lost places are black, like dark ones, so the legend counts them. Only floats mark them.
std::string describe_volume(const FrameHeader& header, const std::vector<float>& values) {
  std::size_t lost = 0;
  for (auto row = values.begin(); row != values.end(); row += header.columns) {
    lost += std::all_of(row, row + header.columns, [](float value) { return std::isnan(value); });
  }
  return fmt::format("volume {} en face{}", header.volume(),
                     lost > 0 ? fmt::format(" with {} of its places lost", lost) : "");
}

}  // namespace

Snapshot make_snapshot(const FrameHeader& header, const std::byte* payload) {
  const Form form = form_of(header);
  const Scaled scaled = scale(header, payload, form);
  GreyImage image{header.columns, header.rows, to_grey(scaled.values, scaled.levels)};
  if (form == Form::cross_section) return {transposed(image), scaled.text};
  if (form == Form::trace) {
    return {draw_trace(scaled.values, image.pixels), "a trace, " + scaled.text};
  }
  return {std::move(image), describe_volume(header, scaled.values) + ", " + scaled.text};
}

}  // namespace spectrad
