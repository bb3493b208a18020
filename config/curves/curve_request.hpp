#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "common/base/names.hpp"

namespace spectrad::config {

/// How many values a curve must have.
struct CurveLength {
  bool accepts(std::size_t count) const { return count == full || count == cropped; }

  std::size_t full;
  std::size_t cropped;  ///< A shorter length that is also accepted, or else `full`.
  std::string reason;   ///< For messages: "frame.samples is 2048".
};

enum class BinaryType { f32le, f64le };

inline constexpr Names<BinaryType, 2> kBinaryTypes{
    {{"f32le", BinaryType::f32le}, {"f64le", BinaryType::f64le}}};

/// The values that an integer sample can have.
struct CountRange {
  double lowest;
  double highest;
};

/// What to read from a curve file.
struct CurveRequest {
  CurveLength length;
  std::vector<std::string> columns{};  ///< A table's headings, or numbers from 0.
  std::optional<BinaryType> type{};    ///< Set if the file has bare binary values.
  std::optional<CountRange> counts{};  ///< Set for the background of integer samples.
  std::string dataset{};               ///< Empty for a file's only array.
  std::string key_prefix{};            ///< What the user types before `dataset`.
  std::size_t channels = 1;  ///< The file may have a curve for each, instead of one for all.
};

}  // namespace spectrad::config
