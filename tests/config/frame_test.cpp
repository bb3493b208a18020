#include "config/settings/changes.hpp"
#include "config/settings/settings.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

Layout layout_of_frame(const std::string& keys, const std::string& rest = "") {
  return parse_settings("frame: {" + keys + "}\n" + rest).layout;
}

TEST(FrameSettings, CountEveryByteButProcessOnlyWhatIsKept) {
  const Layout layout = layout_of_frame(
      "lines: 6, samples: 40, channels: 3, header: 7, footer: 5, line_header: 2, line_footer: 16, "
      "keep_lines: [1, 5], keep_samples: [8, 40]");
  EXPECT_EQ(layout.frame.extents(), (Extents{6, 120, 7 + 6 * (2 + 240 + 16) + 5}));
  EXPECT_EQ(layout.result_extents(), (Extents{12, 32, 1536}));
}

TEST(FrameSettings, TakeSigmfsSpellings) {
  EXPECT_EQ(layout_of_frame("format: ci16_le").frame.format, SampleFormat::ci16le);
  EXPECT_EQ(layout_of_frame("format: RF32_LE").frame.format, SampleFormat::f32le);
  EXPECT_EQ(layout_of_frame("format: ru8").frame.format, SampleFormat::u8);
}

TEST(FrameSettings, ReadBackAsTheyArePrinted) {
  const std::string printed = config::to_yaml(
      parse_settings("frame: {format: cf32_le, channels: 2, channel: 1, keep_lines: [1, 3]}")
          .document);
  EXPECT_EQ(config::to_yaml(parse_settings(printed).document), printed);
  EXPECT_EQ(parse_settings(printed).layout.result_extents().rows, 2U);
}

TEST(FrameSettings, NameBothKeysOfAMeaninglessCombination) {
  struct Case {
    const char* frame;
    const char* rest;
    const char* key;
    const char* other;
  };
  for (const Case& bad : {
           Case{"swap_iq: true", "", "frame.swap_iq", "frame.format"},
           {"channel: 1", "", "frame.channel:", "frame.channels"},
           {"format: cf32le, shift: 1", "", "frame.shift", "frame.format"},
           {"format: f64le, bits: 12", "", "frame.bits", "frame.format"},
           {"shift: 4, bits: 13", "", "frame.bits", "frame.shift"},
           {"format: ci16le_iiiiqqqq, samples: 6", "", "frame.samples", "frame.format"},
           {"format: mono10p, samples: 30", "", "frame.samples", "frame.format"},
           {"format: ci16le_iiqq, samples: 5, channels: 3", "", "frame.samples", "frame.channels"},
           {"samples: 32, keep_samples: [0, 33]", "", "frame.keep_samples", "frame.samples"},
           {"keep_samples: [4, 5]", "", "frame.keep_samples", "frame.samples"},
           {"keep_lines: [-1, 5]", "", "frame.keep_lines", "frame.lines"},
           {"keep_lines: [3, 3]", "", "frame.keep_lines", "frame.lines"},
           {"keep_lines: [0, 4]", "output: {average: 5}", "output.average", "frame.keep_lines"},
           {"keep_lines: [2, 3]", "output: {value: doppler}", "output.value", "frame.keep_lines"},
           {"keep_lines: [0, 4]", "pipeline: {fixed_pattern: {segments: 3}}", "segments",
            "frame.keep_lines"},
           {"keep_samples: [0, 600]", "pipeline: {fft_size: 512}", "fft_size", "keep_samples"},
           {"line_footer: 2000000", "", "footers", "1 GiB"},
           {"channels: 256, lines: 1024", "", "frame.lines", "1 GiB"},
       }) {
    const std::string error = test::error_of([&] { layout_of_frame(bad.frame, bad.rest); });
    EXPECT_TRUE(test::mentions(error, {bad.key, bad.other})) << bad.frame;
  }
}

TEST(FrameSettings, KeepTheResampledLengthUntilARestart) {
  const auto with = [](const std::string& resample) {
    return parse_settings("frame: {samples: 64}\npipeline: {fft_size: 64, resample: " + resample +
                          "}");
  };
  const Settings running = with("{polynomial: [0, 63], samples: 48}");
  config::check_live_change(running, with("{polynomial: [1, 60], samples: 48}"));
  for (const char* next : {"{polynomial: [0, 63], samples: 50}", "{polynomial: [0, 63]}", "none"}) {
    const std::string error =
        test::error_of([&] { config::check_live_change(running, with(next)); });
    EXPECT_TRUE(test::mentions(error, {"restart", "pipeline.resample.samples"}));
  }
}

}  // namespace
}  // namespace spectrad
