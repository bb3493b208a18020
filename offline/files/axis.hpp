#pragma once

#include <array>
#include <optional>
#include <string>

namespace spectrad {

/// How far apart bins, lines and places lie, for those who look at the results.
struct Axis {
  double at(double bin) const { return origin + bin * step; }

  double step = 1;
  std::string unit = "bin";
  double origin = 0;  ///< Where bin 0 lies.
  std::optional<double> line_step{};
  std::optional<double> place_step{};
};

struct FrequencyUnit {
  const char* name;
  double hertz;
};

inline constexpr std::array<FrequencyUnit, 5> kFrequencyUnits{
    {{"Hz", 1}, {"kHz", 1e3}, {"MHz", 1e6}, {"GHz", 1e9}, {"THz", 1e12}}};

}  // namespace spectrad
