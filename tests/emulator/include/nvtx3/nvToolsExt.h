// Stands in for the profiler's ranges, which nothing records here.
#pragma once

inline int nvtxRangePushA(const char* /*name*/) {
  return 0;
}

inline int nvtxRangePop() {
  return 0;
}
