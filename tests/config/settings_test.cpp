#include "config/settings/settings.hpp"

#include "common/base/errors.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

using test::error_of;
using test::mentions;

class SettingsTest : public testing::Test {
 protected:
  Settings load(const std::string& yaml, std::vector<std::string> overrides = {}) const {
    return load_settings({folder.write("s.yaml", yaml), std::move(overrides)});
  }
  std::string printed(const std::string& yaml) const {
    return config::to_yaml(load(yaml).document);
  }
  std::string refusal(const std::string& yaml,
                      const std::vector<std::string>& overrides = {}) const {
    return error_of([&] { load(yaml, overrides); });
  }

  test::Folder folder;
};

TEST_F(SettingsTest, AnEmptyFileOrSectionMeansTheDefaults) {
  const Settings settings = load("");
  EXPECT_EQ(settings.layout.frame.extents(), (Extents{1000, 2048, 4'096'000}));
  EXPECT_EQ(settings.layout.result_bytes(), 8'192'000U);
  EXPECT_EQ(settings.source.url.port, 5550);
  ASSERT_EQ(settings.publishers.size(), 1U);
  EXPECT_EQ(settings.publishers[0].url.port, 5551);
  EXPECT_EQ(settings.publishers[0].on_full, OnFull::drop_oldest);
  EXPECT_EQ(settings.http->port, 5552);
  EXPECT_EQ(printed("# nothing\n---\nframe:\npublish:\noutput: {}\n...\n"), printed(""));
}

TEST_F(SettingsTest, TheDefaultOverlapFollowsTheFramesSizeUnlessItIsGiven) {
  const auto overlap = [&](const std::string& yaml) {
    const Settings settings = load(yaml);
    return std::array{settings.engine.streams, settings.slots, settings.engine.slices};
  };
  EXPECT_EQ(overlap(""), (std::array{6, 12, 0}));
  EXPECT_EQ(overlap("frame: {lines: 16}"), (std::array{6, 32, 0}));
  EXPECT_EQ(overlap("frame: {lines: 10000}"), (std::array{3, 8, 0}));
  EXPECT_EQ(overlap("pipeline: {slots: 2, slices: auto}"), (std::array{2, 2, 0}));
  EXPECT_EQ(overlap("pipeline: {streams: 9, slots: 4, slices: 1}"), (std::array{9, 4, 1}));
}

TEST_F(SettingsTest, AFileAsWindowsSavesItReadsTheSame) {
  const std::string clean = printed("frame:\n  lines: 12\noutput:\n  scale: db\n");
  EXPECT_EQ(printed("\xef\xbb\xbf"
                    "frame:\r\n  lines: 12\r\noutput:\r\n  scale: dB\r\n\r\n"),
            clean);
}

TEST_F(SettingsTest, HalfPrecisionWarnsWhereItHarmsOrDoesNothing) {
  const auto warning_with = [&](std::vector<std::string> overrides) {
    const Settings settings =
        load("pipeline: {precision: half, background: frame_mean}", std::move(overrides));
    EXPECT_TRUE(settings.layout.half_precision);
    return settings.warnings.empty() ? "" : settings.warnings[0];
  };
  EXPECT_FALSE(load("").layout.half_precision);
  EXPECT_EQ(warning_with({}), "");
  EXPECT_TRUE(mentions(warning_with({"pipeline.background=none"}), {"no pipeline.background"}));
  EXPECT_TRUE(mentions(warning_with({"frame.format=f32le"}), {"more than 16 bits"}));
  EXPECT_TRUE(mentions(warning_with({"frame.samples=1000"}), {"not fused"}));
  EXPECT_TRUE(mentions(warning_with({"pipeline.engine=cufft"}), {"only the fused engine"}));
  EXPECT_TRUE(
      mentions(warning_with({"pipeline.backend=cpu", "pipeline.background=none"}), {"no effect"}));
}

TEST_F(SettingsTest, LinesMayEndInCrAlone) {
  EXPECT_EQ(load("# comment\rframe:\r  lines: 12\r").layout.frame.lines, 12);
}

TEST_F(SettingsTest, WhatIsPrintedReadsBackAsItself) {
  const std::string first = printed(
      "source: {url: 'sim:'}\nhttp: '[::1]:80'\npipeline: {window: [kaiser, 8.6]}\n"
      "output: {bins: [3, 9], type: u8, range: [1, 2e6]}\n"
      "publish: [{url: 'file:a #{time}.npy'}, {url: 'unix:s', data: spectra}]\n");
  EXPECT_EQ(printed(first), first);
  EXPECT_EQ(load(first).publishers[0].url.path, folder.path() / "a #{time}.npy");
  EXPECT_TRUE(load(printed("publish: []")).publishers.empty());
}

TEST_F(SettingsTest, WhatIsPrintedTakesOverridesAsItsOriginDoes) {
  const std::vector<std::string> changes{"frame.lines=16",
                                         "frame.lines=10000",
                                         "pipeline.slots=2",
                                         "source.url=file:x",
                                         "source.url=sim:",
                                         "output.value=phase",
                                         "output.scale=db",
                                         "output.type=u8",
                                         "output.reference=100",
                                         "publish[0].url=file:a.raw",
                                         "publish[0].url=file:a.tif",
                                         "publish[0].url=file:a.mat",
                                         "publish[0].url=unix:a",
                                         "publish[0].url=zmq+ipc://a"};
  const auto outcome = [&](const std::string& yaml, const std::vector<std::string>& overrides) {
    try {
      return config::to_yaml(load(yaml, overrides).document);
    } catch (const Error&) {
      return std::string("refused");
    }
  };
  for (const std::string& first : changes) {
    const std::string text = outcome("", {first});
    if (text == "refused") continue;
    for (const std::string& second : changes) {
      EXPECT_EQ(outcome(text, {second}), outcome("", {first, second})) << first << ' ' << second;
    }
  }
}

TEST_F(SettingsTest, ADerivedValueCountsOnceItIsEditedOrSet) {
  const std::string listed = "frame: {lines: 16}\npipeline: {_derived: {slots: 12}, slots: ";
  EXPECT_EQ(load(listed + "12}").slots, 32);
  EXPECT_EQ(load(listed + "13}").slots, 13);
  EXPECT_EQ(load(listed + "12}", {"pipeline.slots=12"}).slots, 12);
}

TEST_F(SettingsTest, OnlyAFileWithARateMayDropIntoAFile) {
  const std::string yaml =
      "source: {url: 'file:x'}\npublish: [{url: 'file:y', on_full: drop_oldest}]";
  EXPECT_EQ(load(yaml).publishers[0].on_full, OnFull::block);
  EXPECT_EQ(load(yaml, {"source.rate=10"}).publishers[0].on_full, OnFull::drop_oldest);
  EXPECT_EQ(load(yaml, {"publish[0].url=unix:y"}).publishers[0].on_full, OnFull::drop_oldest);
}

TEST_F(SettingsTest, ListsTheFilesThatItReads) {
  folder.write("w", "1 2 1");
  std::vector<std::string> files;
  const Settings settings = load("frame: {samples: 3}\npipeline: {window: {file: {path: w}}}");
  files.reserve(settings.input_files.size());
  for (const NamedFile& file : settings.input_files) files.push_back(file.key + " " + file.path);
  const std::string in = folder.path();
  EXPECT_EQ(files, (std::vector<std::string>{"--config " + in + "/s.yaml",
                                             "pipeline.window.file.path " + in + "/w"}));
}

TEST_F(SettingsTest, OverridesReachEveryKindOfPlace) {
  const Settings settings = load("frame: {lines: 5, samples: 64}\npublish: [{queue: 2}]",
                                 {"frame.lines=7", "source.url=sim:", "output.bins=[2, 10]",
                                  "publish[0].every=3", "publish.1.url=file:out.npy", "http=none"});
  EXPECT_EQ(settings.source.url.scheme.transport, Transport::simulator);
  EXPECT_EQ(settings.layout.result_extents(), (Extents{7, 8, 224}));
  EXPECT_EQ(settings.publishers[0].queue, 2);
  EXPECT_EQ(settings.publishers[0].every, 3);
  EXPECT_EQ(settings.publishers[1].on_full, OnFull::block);
  EXPECT_FALSE(settings.http);
}

TEST_F(SettingsTest, AFileSourceMakesPublishersBlock) {
  EXPECT_EQ(load("source: {url: 'file:x'}").publishers[0].on_full, OnFull::block);
}

TEST_F(SettingsTest, HalfIsTheBinsUnderHalfTheSize) {
  EXPECT_EQ(load("frame: {samples: 2047}\noutput: {bins: half}").layout.outputs[0].bins, 1024);
}

TEST_F(SettingsTest, RefusalsNameTheKeyThePlaceAndWhatIsAccepted) {
  EXPECT_TRUE(
      mentions(refusal("frame:\n  linez: 3"), {"s.yaml:2", "frame.linez", "lines, samples"}));
  EXPECT_TRUE(mentions(refusal("log: info\nlog: debug"), {"s.yaml:2", "log is given twice"}));
  EXPECT_TRUE(
      mentions(refusal("\nframe: {lines: 1.5}"), {"s.yaml:2", "frame.lines", "1 to 1000000"}));
  EXPECT_TRUE(mentions(refusal("publish:\n- {}\n- on_full: wait"),
                       {"s.yaml:3", "publish[1].on_full", "drop_oldest, block", "'wait'"}));
  EXPECT_TRUE(mentions(refusal("", {"frame.samples=65537"}), {"--set", "frame.samples", "65537"}));
  EXPECT_TRUE(mentions(refusal("frame: {lines: 1000000}"), {"frame.lines", "4096000000", "1 GiB"}));
  EXPECT_TRUE(mentions(refusal("source:\n  url: sim:\n"), {"s.yaml:2", "\"sim:\""}));
}

TEST_F(SettingsTest, EachBadValueIsBlamedOnItsKey) {
  for (const std::string assignment : {"frame=3",
                                       "frame.lines=0",
                                       "frame.lines=many",
                                       "frame.lines=[1]",
                                       "frame.lines=nan",
                                       "frame.samples=1",
                                       "frame.format=u32",
                                       "frame.shift=16",
                                       "source.url=5550",
                                       "source.connect=maybe",
                                       "source.offset=-1",
                                       "source.rate=-1",
                                       "source.rate=inf",
                                       "pipeline.slots=1",
                                       "pipeline.slices=0",
                                       "pipeline.fft_size=1024",
                                       "pipeline.window=tukey",
                                       "pipeline.window=[tukey, 2]",
                                       "pipeline.window=[kaiser]",
                                       "pipeline.window=[gaussian, 0]",
                                       "output.bins=[5, 5]",
                                       "output.bins=[0, 2049]",
                                       "output.bins=[1]",
                                       "output.range=[3, 3]",
                                       "output.range=[1, null]",
                                       "output.range=7",
                                       "publish={url: x}",
                                       "publish[0].url=sim:",
                                       "publish[0].queue=0",
                                       "publish[0].every=0",
                                       "publish[2].queue=1",
                                       "publish=[{}, {}]",
                                       "http=5552",
                                       "log=loud"}) {
    const std::string key = assignment.substr(0, assignment.find('='));
    EXPECT_TRUE(mentions(refusal("", {assignment}), {key.c_str()})) << assignment;
  }
}

TEST_F(SettingsTest, RefusesKeysThatDoNotFitTogether) {
  EXPECT_TRUE(mentions(refusal("output: {type: u8}"), {"output.range"}));
  EXPECT_EQ(refusal("output: {type: u8, scale: db}"), "");
  EXPECT_TRUE(mentions(refusal("frame: {samples: 1700}\npipeline: {engine: fused}"),
                       {"pipeline.engine", "1700"}));
  EXPECT_TRUE(mentions(refusal("frame: {format: mono12p, samples: 7}"), {"frame.samples", "even"}));
  EXPECT_TRUE(mentions(refusal("frame: {format: f32le, shift: 1}"), {"frame.shift"}));
}

TEST_F(SettingsTest, RefusesFilesThatAreNoSettings) {
  EXPECT_TRUE(mentions(refusal(std::string((1 << 20) + 1, '#')), {"1048577", "1.0 MiB"}));
  EXPECT_TRUE(mentions(refusal("just words", {"log=info"}), {"s.yaml:1", "a map"}));
  EXPECT_TRUE(mentions(refusal("log: info\n---\nlog: debug"), {"second YAML document"}));
  EXPECT_TRUE(mentions(refusal("frame: &a [*a]"), {"far more"}));
}

}  // namespace
}  // namespace spectrad
