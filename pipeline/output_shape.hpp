#pragma once

#include <string>

#include "common/base/names.hpp"
#include "common/wire/header.hpp"
#include "pipeline/output.hpp"

namespace spectrad {

inline constexpr Names<Repeats, 4> kRepeatModes{{{"each", Repeats::each},
                                                 {"mean", Repeats::mean},
                                                 {"deviation", Repeats::deviation},
                                                 {"decorrelation", Repeats::decorrelation}}};
inline constexpr Names<Projection, 3> kProjections{
    {{"none", Projection::none}, {"mean", Projection::mean}, {"max", Projection::max}}};

/// The name by which publishers and the libraries know the section `output`.
inline constexpr const char* kDefaultOutput = "default";

/// The part of an output that is fixed at the start.
struct OutputShape {
  int first_bin = 0;  ///< If it is negative, bins count back from the FFT's size.
  int bins = 2048;
  ValueType type = ValueType::f32;
  ValueKind value = ValueKind::magnitude;
  int average = 1;  ///< So many neighbouring rows become one.
  Repeats repeats = Repeats::each;
  Projection projection = Projection::none;
  std::string name = kDefaultOutput;
  bool used = true;  ///< If not, it gets no memory and cannot be computed.

  /// Whether a value of its result comes from more than one bin of one line.
  bool combines() const {
    return value == ValueKind::doppler || average > 1 || repeats != Repeats::each ||
           projection != Projection::none;
  }
};

}  // namespace spectrad
