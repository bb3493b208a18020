#pragma once

#include <string>

#include "tools/bench/report.hpp"

namespace spectrad::bench {

/// The results of an earlier run, to compare a new one with.
class Comparison {
 public:
  /// Throws an Error unless the file is what `bench --json` prints.
  explicit Comparison(const std::string& path);

  /// Lists what differs about the machine, and each figure that has moved by over a tenth, largest
  /// first.
  std::string changes_in(const Report& report) const;

 private:
  std::string json_;
};

}  // namespace spectrad::bench
