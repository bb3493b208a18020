// Users' whole jobs, as their settings would give them.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/workload.hpp"

namespace spectrad::bench {

struct WholeJob {
  std::string name;
  Workload workload;
  double bound;  ///< How far two engines' results may differ.
};

/// Each job's frame has as many lines as make `samples` in all its channels, or just under.
std::vector<WholeJob> whole_jobs(int samples);

}  // namespace spectrad::bench
