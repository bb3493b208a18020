#include "spectrad/pipeline.hpp"

#include <algorithm>

#include "common/base/build.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

float dc_of(Pipeline& pipeline) {
  pipeline.process();
  return *reinterpret_cast<const float*>(pipeline.results());
}

TEST(Pipeline, ProcessesAndRetunes) {
  if (!SPECTRAD_FFTW) GTEST_SKIP() << "it may have no engine";
  const std::string frame = "frame: {lines: 2, samples: 512, format: u8}\noutput: {bins: half}\n";
  Pipeline pipeline(frame);
  ASSERT_EQ(pipeline.spectra_bytes(), 1024U);
  std::fill_n(pipeline.spectra(), 1024, std::byte{3});
  const FrameHeader header = pipeline.process();
  EXPECT_EQ(std::tuple(header.sequence, header.rows, header.columns, header.type),
            std::tuple(0U, 2U, 256U, ValueType::f32));
  EXPECT_NEAR(dc_of(pipeline), 3 * 256, 0.01);

  pipeline.retune(frame + "pipeline: {window: none}");
  EXPECT_NEAR(dc_of(pipeline), 3 * 512, 0.01);
  EXPECT_TRUE(test::mentions(test::error_of([&] { pipeline.retune(""); }), {"frame.lines"}));
  EXPECT_NEAR(dc_of(pipeline), 3 * 512, 0.01);
  EXPECT_EQ(pipeline.process().generation, 2U);
}

TEST(Pipeline, NamesABadSetting) {
  EXPECT_TRUE(test::mentions(test::error_of([] { Pipeline("\nframe: {line: 3}"); }),
                             {"settings:2", "frame.line"}));
}

}  // namespace
}  // namespace spectrad
