#include "daemon/monitor/summary.hpp"

#include "tests/support/support.hpp"

namespace spectrad {
namespace {

TEST(Summary, AFrameSentAPeriodLateKeepsItsLatency) {
  Metrics metrics;
  Summary summary(metrics);
  ++metrics.processed;
  EXPECT_FALSE(summary.next().idle());

  FrameHeader header;
  header.received_ns = 1'000;
  header.done_ns = 2'000;
  header.published_ns = 3'000;
  metrics.latencies.add_published(header, 4'000);
  EXPECT_TRUE(test::mentions(summary.next().log_line(), {"send", "total"}));
  EXPECT_TRUE(summary.next().idle());
}

}  // namespace
}  // namespace spectrad
