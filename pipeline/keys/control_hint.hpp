// The live view makes a control of each live row. A row's hint adds what its type cannot say.
#pragma once

#include <string>

#include "pipeline/tables.hpp"

namespace spectrad::config {

/// The job that a control is for. A key outside any output gets the default one.
struct HintInput {
  const Layout& layout;
  const OutputShape& output;
  const OutputTuning& tuning;
  std::string word{};  ///< The word before the number, in a pair such as [tukey, alpha].
};

/// It holds for the rows inside a row too, unless they have their own.
struct ControlHint {
  /// A control is hidden if the job refuses or ignores its key.
  bool applies = true;
  /// The useful values, which its sliders span. If they are equal, the row's limits are taken, or
  /// where those are wide, the surroundings of the value.
  double low = 0;
  double high = 0;
  const char* unit = "";
};

}  // namespace spectrad::config
