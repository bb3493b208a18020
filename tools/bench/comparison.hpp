#pragma once

#include <string>

#include "tools/bench/report.hpp"

namespace spectrad::bench {

/// An earlier run, to hold a new one against.
class Comparison {
 public:
  /// Throws an Error unless the file is what `bench --json` prints.
  explicit Comparison(const std::string& path);

  /// What differs about the machine, and each figure that has moved by over a tenth, most first.
  std::string changes_in(const Report& report) const;

 private:
  std::string json_;
};

}  // namespace spectrad::bench
