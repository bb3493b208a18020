#include "config/curves/curve_file.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <cstring>
#include <filesystem>

#include "common/base/errors.hpp"
#include "common/base/names.hpp"
#include "common/base/small_file.hpp"
#include "common/base/text.hpp"
#include "config/curves/curve_text.hpp"
#include "offline/files/arrays/array_file.hpp"
#include "offline/files/file_checks.hpp"
#include "offline/files/input_file.hpp"

namespace spectrad::config {
namespace {

template <class Value>
Curve convert(std::string_view data, std::uint64_t count, bool big_endian) {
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

/// Returns null for any other file. A .npy is known by its start, and MATLAB saves text as .mat
/// too.
std::unique_ptr<ArrayFile> open_if_array(const ArrayAddress& address) {
  const std::string& path = address.path;
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return nullptr;
  const std::string start = InputFile(path).peek(0, kSignatureBytes);
  if (starts_as_npy(start) && address.dataset.empty()) return open_npy(address);
  const bool may_be_text = has_npy_suffix(path) || boost::iends_with(path, ".mat");
  if (!has_array_suffix(path) || (may_be_text && !container_of(start))) return nullptr;
  return open_array(address);
}

/// How the curves of an array lie in its file.
struct CurveOrder {
  std::size_t curves = 1;
  bool is_interleaved = false;
};

/// The array is a vector, or has an axis of channels as well. The lengths tell which axis that is.
CurveOrder order_of(const ArrayFile& array, const CurveRequest& request) {
  const Shape& shape = array.info().shape;
  Shape axes = shape;
  axes.erase(std::remove(axes.begin(), axes.end(), 1U), axes.end());
  if (!shape.empty() && array.items() > 0 && axes.size() <= 1) return {};
  const std::size_t channels = request.channels;
  if (channels == 1) throw bad_settings("its shape is {}, not a vector's", format_shape(shape));
  if (axes.size() != 2 || (axes[0] != channels && axes[1] != channels)) {
    throw bad_settings(
        "its shape is {}; expected a vector, or one for each of the {} in frame.channels",
        format_shape(shape), channels);
  }
  if (axes[0] == axes[1] && request.length.accepts(channels)) {
    throw bad_settings(
        "its shape is {}, so either axis may be the channels; save it as text, with a "
        "column for each",
        format_shape(shape));
  }
  return {channels, (array.info().fortran_order ? axes[0] : axes[1]) == channels};
}

std::vector<Curve> read_array(ArrayFile& array, const CurveRequest& request) {
  if (!request.columns.empty() || request.type) {
    throw bad_settings("it is an array, which takes no {}", request.type ? "type" : "column");
  }
  const CurveOrder order = order_of(array, request);
  const std::size_t length = array.items() / order.curves;
  const NpyType& type = array.info().type;
  const auto converter = value_named(kTypes, type.dtype().substr(1));
  if (!converter) {
    throw bad_settings("its type is {}; expected float32, float64 or integers",
                       in_quotes(type.dtype()));
  }
  if (!request.length.accepts(length)) {
    throw bad_settings("it has {} values{}, but {}", length,
                       order.curves > 1 ? " for each channel" : "", request.length.reason);
  }
  array.check_is_whole();
  std::string bytes(array.items() * type.bytes, '\0');
  array.read(0, array.items(), reinterpret_cast<std::byte*>(bytes.data()));
  const Curve values = (*converter)(bytes, array.items(), type.big_endian);
  std::vector<Curve> curves(order.curves);
  for (std::size_t i = 0; i < values.size(); ++i)
    curves[order.is_interleaved ? i % order.curves : i / length].push_back(values[i]);
  return curves;
}

Curve parse_curve_binary(std::string_view bytes, BinaryType type, const CurveLength& length) {
  const std::size_t size = type == BinaryType::f32le ? sizeof(float) : sizeof(double);
  const std::size_t count = bytes.size() / size;
  if (bytes.size() % size != 0 || !length.accepts(count)) {
    const bool fits_other = length.accepts(type == BinaryType::f32le ? count / 2 : count * 2);
    throw bad_settings("its {} bytes make {:g} values of {}, but {}{}", bytes.size(),
                       static_cast<double>(bytes.size()) / static_cast<double>(size),
                       name_of(kBinaryTypes, type), length.reason,
                       fits_other ? ". The other type would fit" : "");
  }
  return (type == BinaryType::f32le ? convert<float> : convert<double>)(bytes, count, false);
}

/// Text has few control characters apart from white space and padding; binary numbers have many.
bool looks_binary(std::string_view bytes) {
  const std::size_t controls = std::count_if(bytes.begin(), bytes.end(), [](unsigned char byte) {
    return byte != 0 && std::iscntrl(byte) != 0 && std::isspace(byte) == 0;
  });
  const std::size_t nuls = std::count(bytes.begin(), bytes.end(), '\0');
  const bool is_utf16 =
      boost::starts_with(bytes, "\xff\xfe") || boost::starts_with(bytes, "\xfe\xff");
  return !is_utf16 && 50 * controls + 4 * nuls > bytes.size();
}

std::vector<Curve> parse_curves(std::string_view bytes, const CurveRequest& request) {
  if (!request.dataset.empty()) {
    throw bad_settings("it is no .mat or .h5, so it takes no {}dataset", request.key_prefix);
  }
  if (request.type) return {parse_curve_binary(bytes, *request.type, request.length)};
  try {
    return parse_curve_text(bytes, request);
  } catch (const Error&) {
    if (!looks_binary(bytes)) throw;
    throw bad_settings(
        "it is binary, not text; give bare values as {{path: FILE, type: f32le}} or f64le");
  }
}

std::vector<Curve> checked(std::vector<Curve> curves) {
  for (const Curve& curve : curves) {
    for (std::size_t m = 0; m < curve.size(); ++m) {
      if (std::isnan(curve[m])) throw bad_settings("the value for sample {} is NaN", m);
      if (std::abs(curve[m]) > kHuge) {
        throw bad_settings("the value for sample {} is {:g}; the limit is {:g}", m, curve[m],
                           kHuge);
      }
    }
  }
  return curves;
}

}  // namespace

std::vector<Curve> read_curve_file(const std::string& path, const CurveRequest& request) {
  const auto naming_file = [&](auto read) {
    try {
      return read();
    } catch (const Error& error) {
      throw bad_settings("{}: {}", path, error.what());
    }
  };
  if (const auto array = naming_file([&] {
        return open_if_array({path, request.dataset, request.key_prefix});
      })) {
    return naming_file([&] { return checked(read_array(*array, request)); });
  }
  const std::string bytes = read_small_file(path, kMaxCurveBytes);
  return naming_file([&] { return checked(parse_curves(bytes, request)); });
}

}  // namespace spectrad::config
