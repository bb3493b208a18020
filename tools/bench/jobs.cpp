#include "tools/bench/jobs.hpp"

#include <algorithm>
#include <random>

#include "config/settings/draft.hpp"
#include "tools/bench/benchmarks.hpp"

namespace spectrad::bench {
namespace {

using Overrides = std::vector<std::string>;

constexpr const char* kJobCode =
    "float sample(float x, At at) { return x * (1 + 1e-5f * x); }\n"
    "float2 bin(float2 z, At at) {\n"
    "  const float gain = 1 + 1e-3f * at.index;\n"
    "  return {gain * z.x, gain * z.y};\n"
    "}\n";

/// A background curve, cubic resampling, dispersion, and half the bins in decibels; then `more`.
Overrides imaging(int samples, const Overrides& more = {}) {
  const double last = samples - 1;
  Overrides overrides{
      "pipeline.background.file=known",
      fmt::format("pipeline.resample.polynomial=[0, {}, {}]", 0.9 * last, 0.1 * last),
      "pipeline.dispersion.a2=1e-5", "output={bins: half, scale: db}"};
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overrides;
}

Settings settings_of_job(int lines, int samples, int channels, const Overrides& overrides) {
  config::KnownCurves known;
  known["background"] = Curve(samples, 2000);
  const std::string frame =
      fmt::format("frame={{lines: {}, samples: {}, channels: {}}}", lines, samples, channels);
  return config::Draft().with({frame}).with(overrides).read(known);
}

std::string text_of_code(const std::string& text) {
  return "pipeline.code.text=" +
         config::to_flow_yaml({config::Node::Kind::scalar, "", "", text, {}});
}

}  // namespace

std::vector<WholeJob> whole_jobs(int all_samples) {
  std::vector<WholeJob> jobs;
  const auto add = [&](const char* name, int samples, int channels, const Overrides& overrides,
                       double bound = 1e-4) {
    const Settings settings =
        settings_of_job(all_samples / samples / channels, samples, channels, overrides);
    jobs.push_back({name, make_workload(settings.layout, settings.tuning), bound});
  };
  const std::string half = "output.bins=half";
  const std::string welch = "output={bins: centred, average: all}";
  add("Welch, real", 2048, 1, {half, "output.average=all"});
  add("Welch, ci16le 4096", 4096, 1, {"frame.format=ci16le", welch});
  add("Welch, ci8 4096", 4096, 1, {"frame.format=ci8", welch});
  add("spectrogram, ci16le 4096", 4096, 1,
      {"frame.format=ci16le", "output={bins: centred, scale: db}"});
  add("range FFT, 4 antennas", 256, 4,
      {"frame.format=ci16le_iiqq", "frame.interleave=lines", "output.value=complex"});
  add("two channels by samples", 2048, 2, {half});
  add("mono12p", 2048, 1, {"frame.format=mono12p", half});
  add("mono10p", 2048, 1, {"frame.format=mono10p", half});
  add("imaging 2048", 2048, 1, imaging(2048));
  add("imaging 1664", 1664, 1, imaging(1664));
  add("imaging 1536", 1536, 1, imaging(1536));
  // Where two segments vary almost alike, the engines may choose differently.
  add("imaging, fixed pattern", 2048, 1, imaging(2048, {"pipeline.fixed_pattern.segments=9"}),
      3e-3);
  add("imaging, average 4", 2048, 1, imaging(2048, {"output.average=4"}));
  // An angle near pi may come out near -pi.
  add("imaging, Doppler over 8", 2048, 1,
      imaging(2048, {"output={bins: half, value: doppler, average: 8}"}), 5e-2);
  add("imaging, projected", 2048, 1, imaging(2048, {"output={bins: [20, 600], project: mean}"}));
  add("imaging, own code", 2048, 1, imaging(2048, {text_of_code(kJobCode)}));
  add("Welch, ci16le 1024, half overlap", 1024, 1,
      {"frame.format=ci16le", "pipeline.hop=512", welch});
  add("filter bank, ci16le 1024, 4 taps", 1024, 1,
      {"frame.format=ci16le", "pipeline.taps=4", welch});
  // A frame has 128 chirps, and as many antennas as fill it.
  add("range-Doppler", 256, std::max(all_samples / 256 / 128, 1),
      {"frame.format=ci16le_iiqq", "frame.interleave=lines",
       "output={second_fft: {window: hann}, channels: combined}"});
  return jobs;
}

void time_compiling(Report& report) {
  // No cache has seen code with this constant.
  const std::string code =
      fmt::format("{}constexpr unsigned kRun = {}u;\n", kJobCode, std::random_device()());
  const Settings settings =
      settings_of_job(1000, 2048, 1, imaging(2048, {text_of_code(code), "pipeline.streams=1"}));
  Group group{"compiling", "Preparing imaging with own code, once", false, {}};
  for (const char* name : {"compiled", "from the cache"}) {
    const std::unique_ptr<Engine> engine = make_engine(settings.layout, settings.engine);
    const Deadline started = Clock::now();
    prepare_tables(*engine, settings.layout, settings.tuning);
    group.timings.push_back({name, Seconds(Clock::now() - started).count() * 1e6, 0, {}});
  }
  report.groups.push_back(group);
}

}  // namespace spectrad::bench
