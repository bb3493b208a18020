// Resampling: each form of the setting gives the positions at which a line is interpolated.
#include <algorithm>
#include <cmath>

#include "pipeline/steps/resample.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad {

Curve positions_from_wavenumbers(const Curve& wavenumbers, int count) {
  const double first = wavenumbers.front();
  const double span = wavenumbers.back() - first;
  // Rises from 0 to 1, whichever way the wavenumbers run.
  const Curve along = tabulate(static_cast<int>(wavenumbers.size()),
                               [&](int m) { return (wavenumbers[m] - first) / span; });
  return tabulate(count, [&](int m) { return place_of(along, m / (count - 1.0)); });
}

Position position_at(double place, int samples) {
  const double clamped = std::clamp(place, 0.0, samples - 1.0);
  const double index = std::floor(clamped);
  return {static_cast<int>(index), static_cast<float>(clamped - index)};
}

}  // namespace spectrad

namespace spectrad::config {
namespace {

constexpr const char* kResampleForms =
    "{positions: F}, {wavelengths: F}, {wavenumbers: F}, {polynomial: [c0, c1, ...]} or "
    "{wavelength_polynomial: [C0, C1, ...]}";

constexpr Names<Interpolation, 2> kInterpolations{
    {{"cubic", Interpolation::cubic}, {"linear", Interpolation::linear}}};

/// `likely` says what the user probably has, if these do not look like positions.
Curve checked_positions(const NamedCurve& positions, const LineSamples& line,
                        const std::string& likely) {
  const Curve& values = positions.values;
  if (positions.is_all_zeros()) positions.refuse("the positions are all zeros");
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  const double last = line.kept - 1;
  const std::string range = fmt::format("the positions run from {:g} to {:g}", *lowest, *highest);
  const std::string advice = fmt::format("they should span about 0 to {:g}. {}", last, likely);
  const double covered = std::clamp(*highest, 0.0, last) - std::clamp(*lowest, 0.0, last);
  if (covered == 0) positions.refuse(range + ", so all give the same sample; " + advice);

  const std::size_t outside = std::count_if(values.begin(), values.end(), [&](double position) {
    return position < -1 || position > last + 1;
  });
  // Fewer positions may well be meant to take only a part of the line.
  if (2 * covered < std::min(line.kept, line.resampled) - 1) {
    positions.warn(range + ", so they cover little of the line; " + advice);
  } else if (4 * outside > values.size()) {
    positions.warn(fmt::format("{}, so {} lie outside the line; {}", range, outside, advice));
  } else if (values.front() == 1 && is_index(values)) {
    positions.warn(range + ", so they look like an index with no values; positions count from 0");
  }
  return values;
}

/// `wavenumbers` come from `given`, of which the messages speak as `what`.
Curve even_positions(const Curve& wavenumbers, const NamedCurve& given, const char* what,
                     const LineSamples& line) {
  const bool rising = wavenumbers.back() > wavenumbers.front();
  for (int m = 1; m < line.kept; ++m) {
    if (rising ? wavenumbers[m] > wavenumbers[m - 1] : wavenumbers[m] < wavenumbers[m - 1])
      continue;
    given.refuse(fmt::format("the {} are not monotonic: samples {} and {} have {} and {}", what,
                             line.first + m - 1, line.first + m, given.values[m - 1],
                             given.values[m]));
  }
  Curve positions = positions_from_wavenumbers(wavenumbers, line.resampled);
  if (!std::isfinite(positions.back())) {
    given.refuse(fmt::format("the last {} are too close to tell apart, for their range", what));
  }
  return positions;
}

Curve positions_from_wavelengths(const NamedCurve& wavelengths, const LineSamples& line) {
  Curve wavenumbers;
  for (const double wavelength : wavelengths.values) {
    if (!(wavelength > 1 / kLargestNumber) || std::isinf(wavelength)) {
      wavelengths.refuse(fmt::format(
          "wavelengths must be positive and finite, but sample {} has {:g}{}",
          line.first + wavenumbers.size(), wavelength,
          is_index(wavelengths.values) ? "; this looks like an index with no values" : ""));
    }
    wavenumbers.push_back(1 / wavelength);
  }
  return even_positions(wavenumbers, wavelengths, "wavelengths", line);
}

Curve read_positions(const Setting& setting, const LineSamples& line, const CurveFiles& files) {
  if (const Setting file = setting["positions"]; file.given()) {
    const char* const hint =
        line.resampled == line.kept ? " (pipeline.resample.samples allows another number)" : "";
    return checked_positions(
        files.resampled_curve(file, line, hint), line,
        fmt::format("If these are each pixel's wavelength or wavenumber, give them as "
                    "{0}.wavelengths or {0}.wavenumbers",
                    setting.key()));
  }
  if (const Setting list = setting["polynomial"]; list.given()) {
    return checked_positions(
        {polynomial_curve(read_coefficients(list), line.resampled), list, ""}, line,
        fmt::format("If these coefficients are from a data sheet, give them as "
                    "{}.wavelength_polynomial",
                    setting.key()));
  }
  if (const Setting list = setting["wavelength_polynomial"]; list.given()) {
    const Curve wavelengths = pixel_polynomial_curve(read_coefficients(list), line.whole);
    return positions_from_wavelengths({line.crop(wavelengths), list, ""}, line);
  }
  if (const Setting file = setting["wavelengths"]; file.given()) {
    return positions_from_wavelengths(files.pixel_curve(file, line), line);
  }
  const NamedCurve wavenumbers = files.pixel_curve(setting["wavenumbers"], line);
  return even_positions(wavenumbers.values, wavenumbers, "wavenumbers", line);
}

void read_resampled_length(const Setting& pipeline, Layout& layout) {
  const Setting setting = pipeline["resample"];
  if (setting.is_map() && setting["samples"].given())
    read_into(setting["samples"], layout.resample_to);
}

void tune_resample(const Setting& pipeline, const TuningInput& input, Tuning& tuning) {
  const Setting setting = pipeline["resample"];
  const LineSamples line = LineSamples::of(input.layout);
  if (input.take_known(setting, {line.resampled}, tuning.positions)) {
    setting.fill(tuning);
  } else {
    read_resample(setting, line, input.files, tuning);
  }
}

}  // namespace

void read_resample(const Setting& setting, const LineSamples& line, const CurveFiles& files,
                   Tuning& tuning) {
  if (setting.word()) return;
  setting.fill(tuning);
  std::vector<std::string> given;
  for (const char* way :
       {"positions", "wavelengths", "wavenumbers", "polynomial", "wavelength_polynomial"}) {
    if (setting[way].given()) given.emplace_back(way);
  }
  if (given.size() != 1) {
    setting.refuse(fmt::format("expected exactly one of {}, got {}", kResampleForms,
                               !given.empty() ? fmt::format("{}", fmt::join(given, " and "))
                               : setting["samples"].given() ? "samples alone"
                                                            : "none"));
  }
  tuning.positions = read_positions(setting, line, files);
}

Step resample_step() {
  const std::vector<Key> ways{
      {"positions",
       a_curve_file(),
       kNoDefault,
       {},
       "Where each new sample lies, in kept samples from 0."},
      {"wavelengths", a_curve_file(), kNoDefault, {}, "Each pixel's wavelength."},
      {"wavenumbers", a_curve_file(), kNoDefault, {}, "Each pixel's wavenumber."},
      {"polynomial",
       a_polynomial(),
       kNoDefault,
       {},
       "The positions as c0 + c1 t + ..., with t from 0 at the first new sample to 1 at the last."},
      {"wavelength_polynomial",
       a_polynomial(),
       kNoDefault,
       {},
       "The wavelength of pixel m as C0 + C1 m + ..., as on a spectrometer's data sheet."},
      {"samples",
       a_whole_number(2, kMaxSamples),
       kNoDefault,
       {},
       "The length of the new line. The default is that of the kept samples.",
       When::reconfigure},
      {"interpolation", one_of(kInterpolations), "cubic", &Tuning::interpolation,
       "`cubic` is Catmull-Rom."},
  };
  const Key key{"resample",
                the_word("none") | a_section(ways, kResampleForms),
                "none",
                {},
                "Resamples each line, so that its samples are evenly spaced in wavenumber.",
                When::live};
  return {"resample",    Needs::line,       "pipeline", {key}, read_resampled_length,
          tune_resample, &Tuning::positions};
}

}  // namespace spectrad::config
