#include "config/curve_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/names.hpp"
#include "common/base/small_file.hpp"
#include "common/base/text.hpp"
#include "common/wire/npy.hpp"
#include "config/curve_text.hpp"

namespace spectrad::config {
namespace {

template <class Value>
Curve convert(std::string_view data, std::uint64_t count, bool big_endian) {
  if (data.size() / sizeof(Value) < count) {
    throw bad_settings("it is cut short: {} of its {} values are there",
                       data.size() / sizeof(Value), count);
  }
  Curve curve(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::string bytes(data.substr(i * sizeof(Value), sizeof(Value)));
    if (big_endian) std::reverse(bytes.begin(), bytes.end());
    Value value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    curve[i] = static_cast<double>(value);
  }
  return curve;
}

constexpr Names<Curve (*)(std::string_view, std::uint64_t, bool), 10> kTypes{{
    {"f4", convert<float>},
    {"f8", convert<double>},
    {"i1", convert<std::int8_t>},
    {"i2", convert<std::int16_t>},
    {"i4", convert<std::int32_t>},
    {"i8", convert<std::int64_t>},
    {"u1", convert<std::uint8_t>},
    {"u2", convert<std::uint16_t>},
    {"u4", convert<std::uint32_t>},
    {"u8", convert<std::uint64_t>},
}};

Curve parse_curve_npy(std::string_view bytes) {
  const std::size_t start = std::min(npy_header_bytes(bytes), bytes.size());
  const NpyArray array = parse_npy_header(bytes.substr(0, start));
  const auto& shape = array.shape;
  if (shape.empty() || std::count(shape.begin(), shape.end(), 0) > 0 ||
      std::count_if(shape.begin(), shape.end(), [](std::uint64_t size) { return size > 1; }) > 1) {
    throw bad_settings("its shape is {}, not a vector's", format_shape(shape));
  }
  const auto converter =
      array.dtype.size() == 3 ? value_named(kTypes, array.dtype.substr(1)) : std::nullopt;
  if (!converter || array.dtype[1] == 'U') {
    throw bad_settings("its type is {}; expected float32, float64 or integers",
                       in_quotes(array.dtype));
  }
  return (*converter)(bytes.substr(start), *std::max_element(shape.begin(), shape.end()),
                      array.dtype[0] == '>');
}

void check_values(const Curve& curve, std::size_t samples) {
  if (curve.size() != samples) {
    const char* hint = curve.size() == samples + 1 ? ". If the first is a header, make it a word"
                       : curve.size() == samples - 1
                           ? ". A word in the first line makes it a header"
                       : curve.size() == 2 * samples ? ". Are there decimal commas?"
                                                     : "";
    throw bad_settings("it has {} values, but frame.samples is {}{}", curve.size(), samples, hint);
  }
  for (std::size_t m = 0; m < samples; ++m) {
    if (std::isnan(curve[m])) throw bad_settings("the value for sample {} is NaN", m);
    if (std::abs(curve[m]) > kHuge) {
      throw bad_settings("the value for sample {} is {:g}; the limit is {:g}", m, curve[m], kHuge);
    }
  }
}

}  // namespace

Curve read_curve_file(const std::string& path, int samples) {
  const std::string bytes = read_small_file(path, kMaxCurveBytes);
  try {
    Curve curve = starts_as_npy(bytes) ? parse_curve_npy(bytes) : parse_curve_text(bytes);
    check_values(curve, samples);
    return curve;
  } catch (const Error& error) {
    throw bad_settings("{}: {}", path, error.what());
  }
}

}  // namespace spectrad::config
