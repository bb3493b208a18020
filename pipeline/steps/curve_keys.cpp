#include "pipeline/steps/curve_keys.hpp"

#include <algorithm>

namespace spectrad::config {

KeyType a_curve_file() {
  const KeyType a_column = a_text("a heading") | a_whole_number(0);
  return a_file("a file's path") |
         a_section(
             {
                 {"path",
                  a_file("a file's path"),
                  kNoDefault,
                  {},
                  "The curve's file. Every key that takes a curve has these four."},
                 {"dataset",
                  a_text("an array's name"),
                  kNoDefault,
                  {},
                  "The vector, in a `.mat` or `.h5` that has several arrays."},
                 {"column",
                  a_column | a_list("a list of them", a_column),
                  kNoDefault,
                  {},
                  "The column of a table, by its heading or counted from 0. A background may list "
                  "one for each channel."},
                 {"type",
                  one_of({{"f32le", 0}, {"f64le", 1}}),
                  kNoDefault,
                  {},
                  "Says that the file has bare binary values."},
             },
             "{path: P, dataset: NAME}, {path: P, column: C} or {path: P, type: T}");
}

KeyType a_recording() {
  return a_file("a recording's path") |
         a_section(
             {
                 {"path",
                  a_file("a recording's path"),
                  kNoDefault,
                  {},
                  "A file, or a pattern of files."},
                 {"offset", a_whole_number(0), "0", {}, "Bytes to skip at the start of each file."},
                 {"frames", a_whole_number(0), "0", {}, "Frames to take. 0 is all."},
                 {"dataset", a_text("an array's name"), kNoDefault, {}, "As `source.dataset`."},
                 {"axes",
                  a_list("a list such as [samples, lines]", a_text("an axis's word")),
                  kNoDefault,
                  {},
                  "As `source.axes`."},
             },
             "{path: P, offset: B, frames: N}");
}

KeyType a_polynomial() {
  return a_list("a list of coefficients, the constant first", a_number());
}

std::vector<double> read_coefficients(const Setting& setting) {
  std::vector<double> coefficients;
  read_into(setting, coefficients);
  if (coefficients.empty()) setting.expected();
  return coefficients;
}

LineSamples LineSamples::of(const Layout& layout) {
  const FrameShape& frame = layout.frame;
  return {frame.samples, frame.first_sample(), frame.kept_samples(), layout.resampled_samples(),
          layout.taps};
}

LineSamples LineSamples::of(const FrameShape& frame) {
  return {frame.samples, frame.first_sample(), frame.kept_samples(), frame.kept_samples()};
}

Curve LineSamples::crop(const Curve& pixels) const {
  if (pixels.size() == static_cast<std::size_t>(kept)) return pixels;
  return {pixels.begin() + first, pixels.begin() + first + kept};
}

void NamedCurve::refuse(const std::string& why) const {
  setting.refuse(path.empty() ? why : path + ": " + why);
}

void NamedCurve::warn(const std::string& why) const {
  setting.warn(path.empty() ? why : path + ": " + why);
}

bool NamedCurve::is_all_zeros() const {
  return std::all_of(values.begin(), values.end(),
                     [](double value) { return static_cast<float>(value) == 0; });
}

void NamedCurve::warn_if_index() const {
  if (path.empty() || !is_index(values)) return;
  warn(fmt::format(
      "it only counts from {:g} to {:g}, so it looks like an index with no values; if they are in "
      "another column, give {{path: FILE, column: C}}",
      values.front(), values.back()));
}

}  // namespace spectrad::config
