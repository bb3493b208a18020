#pragma once

#include <string>

#include "config/settings.hpp"

namespace spectrad {

/// How much frame memory the settings need, with an engine of so many lanes.
struct PoolSizes {
  PoolSizes(const Settings& settings, int lanes);

  std::uint64_t total_bytes() const { return inputs * input_bytes + outputs * output_bytes; }
  /// "the pools take ..."
  std::string cost() const;

  std::size_t inputs;
  std::size_t input_bytes;
  std::size_t outputs;
  std::size_t output_bytes;
};

}  // namespace spectrad
