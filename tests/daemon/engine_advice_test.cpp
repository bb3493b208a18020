#include "daemon/dataflow/resources.hpp"

#include "config/settings/settings.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

std::string advice_for(int samples, int fft_size, bool resamples = true) {
  return advise_fused_size({{1, samples}, fft_size}, resamples);
}

TEST(EngineAdvice, NamesTheFusedSizesOnEitherSide) {
  EXPECT_TRUE(test::mentions(advice_for(8000, 8192), {"too little shared memory"}));
  const std::string advice = advice_for(5000, 5000);
  EXPECT_TRUE(test::mentions(advice, {"fft_size: 8192"}));
  EXPECT_TRUE(test::mentions(advice, {"0.61 times as wide"}));
  EXPECT_TRUE(test::mentions(advice, {"resample.samples: 4096"}));
  EXPECT_TRUE(test::mentions(advice, {"82% of the range"}));
}

TEST(EngineAdvice, GivesAWholeResampleSectionWhereThereIsNone) {
  const std::string advice = advice_for(1700, 1700, false);
  const std::size_t start = advice.find("{polynomial");
  ASSERT_NE(start, std::string::npos);
  SettingsOrigin origin;
  origin.overrides = {"frame.samples=1700",
                      "pipeline.resample=" + advice.substr(start, advice.find('}') + 1 - start)};
  const Settings settings = load_settings(origin);
  EXPECT_EQ(settings.layout.fft_size, 1664);
  EXPECT_DOUBLE_EQ(settings.tuning.positions.back(), 1699);
}

TEST(EngineAdvice, LeavesOutWhatCannotHelp) {
  EXPECT_FALSE(test::mentions(advice_for(10'000, 10'000), {"fft_size"}));
  EXPECT_TRUE(test::mentions(advice_for(10'000, 10'000), {"resample.samples: 8192"}));
  EXPECT_FALSE(test::mentions(advice_for(100, 100), {"resample"}));
  EXPECT_FALSE(test::mentions(advice_for(2048, 3000), {"resample"}));
  EXPECT_TRUE(test::mentions(advice_for(2048, 3000), {"fft_size: 2048"}));
}

}  // namespace
}  // namespace spectrad
