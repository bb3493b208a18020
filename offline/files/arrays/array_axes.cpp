#include "offline/files/arrays/array_axes.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/errors.hpp"

namespace spectrad {
namespace {

std::vector<AxisRole> roles_of_stream(const Shape& shape, bool is_complex) {
  if (shape.size() == 3) return {AxisRole::samples, AxisRole::channels, AxisRole::iq};
  return {AxisRole::samples, is_complex && shape[1] == 2 ? AxisRole::iq : AxisRole::channels};
}

}  // namespace

std::vector<std::size_t> conventional_order(const ArrayInfo& info) {
  std::vector<std::size_t> order(info.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (info.convention == ArrayInfo::Convention::matlab) std::reverse(order.begin(), order.end());
  return order;
}

NamedAxes NamedAxes::of(const ArrayInfo& info, const ArrayChoice& choice, bool is_complex) {
  const Shape& shape = info.shape;
  if (choice.axes.empty() && info.convention != ArrayInfo::Convention::stream) return {};
  const auto roles = choice.axes.empty() ? roles_of_stream(shape, is_complex) : choice.axes;
  const auto refuse = [&](const std::string& why) {
    throw bad_settings("it holds {}, but {}axes {}", info.describe(), choice.key_prefix, why);
  };
  NamedAxes axes;
  for (std::size_t index = 0; index < shape.size(); ++index) {
    if (shape[index] != 1 || roles.size() == shape.size())
      axes.list.push_back({index, shape[index], {}});
  }
  if (axes.list.size() != roles.size()) {
    refuse(fmt::format("has {} words; expected one for each axis", roles.size()));
  }
  for (std::size_t i = 0; i < roles.size(); ++i) axes.list[i].role = roles[i];
  if (info.convention == ArrayInfo::Convention::matlab)
    std::reverse(axes.list.begin(), axes.list.end());
  if (const auto pair = axes.length_of(AxisRole::iq);
      pair && (*pair != 2 || info.type.is_complex())) {
    refuse("has iq, which needs an axis of 2 real numbers");
  }
  return axes;
}

std::optional<std::uint64_t> NamedAxes::length_of(AxisRole role) const {
  std::optional<std::uint64_t> length;
  for (const NamedAxis& axis : list) {
    if (axis.role == role) length = length.value_or(1) * axis.length;
  }
  return length;
}

bool NamedAxes::has_lines_of_channels(const ArrayInfo& info) const {
  std::optional<std::size_t> channels;
  std::size_t samples = 0;
  for (const NamedAxis& axis : list) {
    if (axis.role == AxisRole::channels) channels = axis.index;
    if (axis.role == AxisRole::samples) samples = axis.index;
  }
  const bool has_lines = length_of(AxisRole::lines) || length_of(AxisRole::frames);
  return has_lines && channels && (*channels < samples) != info.fortran_order;
}

}  // namespace spectrad
