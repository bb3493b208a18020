#include "offline/files/recording/page_scale.hpp"

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

namespace spectrad {
namespace {

using Size = std::optional<double>;

/// A resolution is a ratio of two 32-bit numbers, so a size beyond that counts as unknown.
Size size_of(Size step, double count) {
  const double size = step.value_or(0) * count;
  return size >= 1e-9 && size <= 1e9 ? Size(size) : std::nullopt;
}

/// ImageJ reads the description as Java properties, which are ASCII with the escapes of JSON.
std::string escaped(const std::string& text) {
  const std::string quoted =
      nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace

PageScale page_scale_of(const RecordingLayout& layout) {
  const Axis& axis = layout.axis;
  const bool is_projected = layout.header.has(ResultFlag::projected);
  const bool has_depth = axis.unit != "bin" || axis.step != 1 || axis.origin != 0;
  const Size across = size_of(axis.line_step, layout.lines_in_row);
  Size down;
  Size spacing;
  if (!is_projected) {
    down = size_of(axis.step, has_depth ? 1 : 0);
    // A place's repeats share its width, so that the volume keeps its proportions.
    spacing = size_of(axis.place_step, layout.every / static_cast<double>(layout.volume.repeats));
  } else if (layout.volume.places > 0) {
    down = size_of(axis.place_step, 1);
  }
  if (!across && !down && !spacing) return {};

  // There is no `images`, which would promise that the pages' pixels follow one another.
  const auto unit_of = [&](const Size& size) { return size ? escaped(axis.unit) : "pixel"; };
  std::string description = fmt::format("ImageJ=1.11a\nunit={}\nyunit={}\nzunit={}\n",
                                        unit_of(across), unit_of(down), unit_of(spacing));
  if (spacing) description += fmt::format("spacing={}\n", *spacing);
  // ImageJ's origin is the pixel that lies at 0.
  const double first_pixel = layout.first_bin + axis.origin / axis.step;
  if (down && !is_projected && first_pixel != 0) {
    description += fmt::format("yorigin={}\n", -first_pixel);
  }
  return {1 / across.value_or(1), 1 / down.value_or(1), description};
}

}  // namespace spectrad
