// Jobs that between them take every way through the kernel.
#pragma once

#include <string>
#include <vector>

#include "tests/pipeline/reference.hpp"

namespace spectrad::test {

struct NamedJob {
  std::string name;
  Layout layout;
  Tuning tuning;
  CodeModel code;
  /// Whether the cufft engine also does something in it that it does in no other.
  bool is_special_for_cufft = false;
};

/// A kernel sums lines itself only if there are enough of them to fill the GPU, so the jobs that
/// average have as many as `multiprocessors` need. Jobs of another `seed` differ in values alone.
std::vector<NamedJob> named_jobs(int multiprocessors, unsigned seed = 0);

/// Plain, averaged and imaging jobs of 1000 lines, of which only the compiled kernels are checked.
std::vector<NamedJob> usual_jobs(int size);

}  // namespace spectrad::test
