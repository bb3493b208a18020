#include "tools/bench/jobs.hpp"

#include <gtest/gtest.h>

namespace spectrad::bench {
namespace {

// Without a GPU, nothing else reads these jobs' settings.
TEST(WholeJobs, FillTheirFramesWithWholeVectorsForTheFloor) {
  for (const int samples : {1 << 18, 1 << 25}) {
    const std::vector<WholeJob> jobs = whole_jobs(samples);
    ASSERT_EQ(jobs.size(), 19U);
    for (const WholeJob& job : jobs) {
      SCOPED_TRACE(job.name);
      const Layout& layout = job.workload.layout;
      const Extents frame = layout.frame.extents();
      EXPECT_EQ(frame.rows, samples / frame.columns);
      EXPECT_LE(frame.bytes, std::uint64_t{4} * samples);
      EXPECT_EQ(frame.bytes % 16, 0U);
      EXPECT_EQ(layout.result_bytes() % 16, 0U);
      EXPECT_EQ(job.workload.bytes(), frame.bytes + layout.result_bytes());
      EXPECT_EQ(job.workload.tables->code().text.empty(), job.name != "imaging, own code");
    }
  }
}

}  // namespace
}  // namespace spectrad::bench
