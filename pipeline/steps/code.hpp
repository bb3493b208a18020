// The user's own sample() and bin(), which are compiled into the kernel.
#pragma once

#include <string>
#include <vector>

#include "pipeline/steps/curve.hpp"

namespace spectrad {

/// The code sees a number as a float, and a curve as an array of them.
struct CodeParameter {
  std::string name;  ///< A C identifier.
  bool is_curve = false;
  Curve values;  ///< A number is the only one.
};

struct OwnCode {
  std::string file;  ///< What the compiler's messages call the text.
  std::string text;  ///< Empty if there is no code.
  std::vector<CodeParameter> parameters;
};

}  // namespace spectrad
