// The named jobs on both GPU engines, and what is compiled for them.
#include <algorithm>
#include <set>

#include "config/settings/draft.hpp"
#include "pipeline/combine/side_jobs.hpp"
#include "pipeline/cuda/compile/nvrtc.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/kernel_source.hpp"
#include "tests/pipeline/draw.hpp"
#include "tests/pipeline/every_engine.hpp"
#include "tests/pipeline/named_jobs.hpp"
#include "tests/pipeline/scenario.hpp"
#include "tests/support/support.hpp"

namespace spectrad::test {
namespace {

NamedJob job_named(const std::string& name, unsigned seed = 0) {
  for (NamedJob& job : named_jobs(cuda::query_device().multiprocessors, seed)) {
    if (job.name == name) return std::move(job);
  }
  throw std::out_of_range(name);
}

Scenario scenario_of(const NamedJob& job, unsigned seed = 0) {
  std::mt19937 random(seed);
  return {job.layout, job.tuning, 1, random, job.code};
}

using JobAndEngine = std::pair<std::string, GpuEngine>;

std::vector<JobAndEngine> jobs_to_try() {
  std::vector<JobAndEngine> jobs;
  for (const NamedJob& job : named_jobs(1)) {
    jobs.emplace_back(job.name, GpuEngine::fused);
    if (job.is_special_for_cufft || !takes_few_cases())
      jobs.emplace_back(job.name, GpuEngine::cufft);
  }
  return jobs;
}

class EveryJob : public testing::TestWithParam<JobAndEngine> {
 protected:
  void SetUp() override { require_gpu(); }

  /// A frame in pinned memory goes in three slices, if its steps allow that.
  static std::unique_ptr<Engine> engine_for(const NamedJob& job, MemoryMode memory) {
    return make_engine(job.layout, {Backend::cuda, GetParam().second, memory, 2, 0, 3});
  }

  static double bound_for(const NamedJob& job) { return job.layout.half_precision ? 3e-3 : 1e-4; }
};

TEST_P(EveryJob, MatchesWithTheSameBitsEveryTime) {
  const NamedJob job = job_named(GetParam().first);
  const Scenario scenario = scenario_of(job);
  const auto engine = engine_for(job, MemoryMode::mapped);
  const Scenario::Results results = scenario.run_on(*engine);
  scenario.expect_match(results, bound_for(job));
  // The emulator runs a kernel's threads in the same order each time.
  for (int again = 0; again < (SPECTRAD_CUDA_EMULATED ? 0 : 5); ++again) {
    EXPECT_TRUE(scenario.run_on(*engine) == results);
  }
}

TEST_P(EveryJob, TakesNewValuesWithNoCompiler) {
  const NamedJob job = job_named(GetParam().first);
  const auto engine = engine_for(job, MemoryMode::pinned);
  engine->prepare(Tables(job.layout, job.tuning));

  const Variable no_compiler("SPECTRAD_NVRTC", "/nowhere");
  const Scenario retuned = scenario_of(job_named(job.name, 1), 1);
  retuned.expect_match(retuned.run_on(*engine), bound_for(job));

  Tuning reshaped = job.tuning;
  reshaped.background =
      job.tuning.background == Background::none ? Background::curve : Background::none;
  EXPECT_TRUE(
      mentions(error_of([&] { engine->prepare(Tables(job.layout, reshaped)); }), {"NVRTC"}));
}

INSTANTIATE_TEST_SUITE_P(Gpu, EveryJob, testing::ValuesIn(jobs_to_try()), [](const auto& test) {
  return test.param.first + "_" + name_of(kGpuEngines, test.param.second);
});

class GpuOwnCode : public testing::Test {
 protected:
  void SetUp() override { require_gpu(); }
};

TEST_F(GpuOwnCode, ThatDoesNotCompileIsABadSettingAndLeavesTheEngineWorking) {
  const NamedJob job = job_named("code_real");
  const auto engine = make_engine(job.layout, {Backend::cuda, GpuEngine::fused});
  const std::pair<const char*, std::string> faults[]{
      {"float sample(float x, At at) {\n  return misspelt;\n}", "misspelt"},
      {"float samples(float x, At at) { return x; }", "no sample() and no bin()"}};
  for (const auto& [text, hint] : faults) {
    Tuning tuning = job.tuning;
    tuning.code.text = text;
    try {
      engine->prepare(Tables(job.layout, tuning));
      ADD_FAILURE() << text << " compiles";
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Cause::settings);
      const char* const place = hint != "misspelt"       ? ""
                                : SPECTRAD_CUDA_EMULATED ? "mine.cuh:2"
                                                         : "mine.cuh(2)";
      EXPECT_TRUE(mentions(error.what(), {"pipeline.code", hint.c_str(), place}));
    }
  }
  const Scenario scenario = scenario_of(job);
  scenario.expect_match(scenario.run_on(*engine));
}

cuda::KernelPlan plan_of(const NamedJob& job, const cuda::Target& target) {
  const auto nothing = [](auto...) { return Buffer(nullptr, nullptr); };
  const Combiner combiner(job.layout, {nothing, nothing}, cuda::choose_fusion(job.layout, target));
  return cuda::plan_kernels(combiner, Tables(job.layout, job.tuning), target);
}

TEST(NamedJobs, SumInTheKernelWhereTheirNamesSaySo) {
  for (const int multiprocessors : {1, 8, 132}) {
    for (const NamedJob& job : named_jobs(multiprocessors)) {
      EXPECT_EQ(plan_of(job, {EngineKind::fused, 72, multiprocessors}).summed >= 0,
                job.name.find("sum") != std::string::npos)
          << job.name << " on " << multiprocessors;
    }
  }
}

TEST(NamedJobs, MakeEveryChoiceOfAPlanBothWaysOnTheEmulator) {
  std::map<std::string, std::set<bool>> choices;
  std::set<std::pair<cuda::Route, cuda::Access>> loads;
  for (const NamedJob& job : named_jobs(1)) {
    const cuda::KernelPlan plan = plan_of(job, {EngineKind::fused, 72, 1});
    loads.emplace(plan.route, plan.reading.access);
    choices["resident"].insert(plan.resident);
    choices["prefetches"].insert(plan.prefetches);
    choices["keeps twiddles"].insert(plan.keeps_twiddles);
    choices["keeps weights"].insert(plan.kept_weights > 0);
    choices["early positions"].insert(plan.early_positions > 0);
    choices["through the tile"].insert(plan.through_tile[0]);
    choices["real weights"].insert(plan.has_real_weights());
    choices["line means"].insert(plan.needs_line_means());
    choices["widened"].insert(plan.fft.threads > cuda::FftShape::of(plan.fft.points).threads);
    choices["folds"].insert(plan.fft.threads > plan.fft.second_size);
  }
  for (const auto& [choice, ways] : choices) EXPECT_EQ(ways.size(), 2U) << choice;
  EXPECT_EQ(loads.size(), 8U) << "Taps are never copied, and every other pair must be there.";
}

/// The most that any kernel in a cubin has of one attribute. Each is stored as a 4, its kind, a
/// length of 8, the kernel's symbol and the value.
int most_of(const std::string& cubin, char kind) {
  const std::string mark{4, kind, 8, 0};
  int most = -1;
  for (std::size_t at = 0; (at = cubin.find(mark, at)) != std::string::npos; ++at) {
    int value = 0;
    cubin.copy(reinterpret_cast<char*>(&value), sizeof value, at + 8);
    most = std::max(most, value);
  }
  return most;
}

/// The kernels of a radio's, a radar's and an angiogram's jobs, with all that runs beside them.
std::vector<std::pair<std::string, cuda::KernelPlan>> plans_of_whole_jobs(
    const cuda::Target& target) {
  const std::string welch = "output={bins: centred, average: all}";
  const std::string iq = "frame={lines: 1000, samples: 1024, format: ci16le}";
  const std::string registered = "scan={repeats: 4, register: {max_shift: 8}}";
  const std::string chirps =
      "frame={lines: 128, samples: 256, format: ci16le_iiqq, channels: 12, interleave: lines}";
  const std::map<std::string, std::vector<std::string>> jobs{
      {"half overlap", {iq, "pipeline.hop=512", welch}},
      {"filter bank", {iq, "pipeline.taps=4", welch}},
      {"max-hold", {iq, "pipeline={hop: 1000, taps: 2}", welch, "output.statistic=max"}},
      {"odd hop", {"frame.lines=999", "pipeline.hop=999", "output.bins=half"}},
      {"registered", {registered, "output.repeats=decorrelation"}},
      {"registered imaging",
       {registered, "output={bins: half, repeats: decorrelation}",
        "pipeline={background: frame_mean, dispersion: {a2: 1e-5}, resample: {polynomial: [0, "
        "2040]}}"}},
      {"range-Doppler", {chirps, "output={second_fft: {size: 0}, channels: combined}"}},
      {"complex maps", {chirps, "output={second_fft: {size: 512}, value: complex}"}}};
  std::vector<std::pair<std::string, cuda::KernelPlan>> plans;
  for (const auto& [name, overrides] : jobs) {
    const Settings settings = config::Draft().with(overrides).read(config::KnownCurves{});
    const Layout& layout = settings.layout;
    const Combiner combiner(layout, {allocate_host, copy_to_host},
                            cuda::choose_fusion(layout, target));
    plans.emplace_back(name, cuda::plan_kernels(combiner, Tables(layout, settings.tuning), target));
    if (layout.registers()) {
      const NamedJob profile{"",
                             side_layouts(layout)[kProfileSide],
                             side_tuning(kProfileSide, settings.tuning),
                             {},
                             false};
      plans.emplace_back(name + ", profile", plan_of(profile, target));
    }
    if (layout.outputs[0].second_size == 0) continue;
    const cuda::SidewaysJob second(layout, 0, target);
    Tuning tuning;
    tuning.window = layout.outputs[0].second_window;
    plans.emplace_back(name + ", second FFT",
                       cuda::plan_kernels(second.layout, {combiner.map_store(0)},
                                          Tables(second.layout, tuning), second.target));
  }
  return plans;
}

TEST(Xavier, HasTheRegistersForWholeJobs) {
  if (std::getenv("SPECTRAD_NVRTC") == nullptr) GTEST_SKIP() << "extra: SPECTRAD_NVRTC is not set";
  constexpr char kStackBytes = 0x11;
  for (const auto& [name, plan] : plans_of_whole_jobs({EngineKind::fused, 72, 8})) {
    const std::string source = cuda::source_of(plan, {});
    EXPECT_EQ(most_of(cuda::Nvrtc().compile(source, 72, cuda::KernelCache()), kStackBytes), 0)
        << name;
  }
}

TEST(Xavier, RefusesCodeThatMayReturnNothing) {
  if (std::getenv("SPECTRAD_NVRTC") == nullptr) GTEST_SKIP() << "extra: SPECTRAD_NVRTC is not set";
  const cuda::KernelPlan plan = plan_of(usual_jobs(128).front(), {EngineKind::fused, 72, 8});
  const OwnCode code{"mine.cuh", "float2 bin(float2 z, At at) {\n  if (at.index) return z;\n}", {}};
  const std::string error = error_of(
      [&] { cuda::Nvrtc().compile(cuda::source_of(plan, code), 72, cuda::KernelCache()); });
  EXPECT_TRUE(mentions(error, {"mine.cuh(3)", "missing return"}));
}

// .ci/xavier runs this with an NVRTC that is no newer than JetPack 5's.
TEST(Xavier, HasTheRegistersAndTheSharedMemoryForEachJob) {
  if (std::getenv("SPECTRAD_NVRTC") == nullptr) GTEST_SKIP() << "extra: SPECTRAD_NVRTC is not set";
  constexpr char kRegisters = 0x2f;
  constexpr char kStackBytes = 0x11;
  constexpr int kSharedBytes = 96 << 10;
  constexpr int kStaticBytes = 1 << 10;

  std::vector<NamedJob> jobs = named_jobs(8);
  for (const int size : {128, 192, 512, 1024, 1536, 1664, 2048, 3072, 3904, 4096, 8192}) {
    for (NamedJob& job : usual_jobs(size)) jobs.push_back(std::move(job));
  }
  for (const NamedJob& job : jobs) {
    for (const EngineKind kind : {EngineKind::fused, EngineKind::cufft}) {
      if (kind == EngineKind::cufft && !job.is_special_for_cufft) continue;
      const std::string name = job.name + " " + name_of(kEngineKinds, kind);
      const cuda::KernelPlan plan = plan_of(job, {kind, 72, 8});
      std::string cubin;
      EXPECT_EQ(error_of([&] {
                  cubin = cuda::Nvrtc().compile(cuda::source_of(plan, job.tuning.code), 72,
                                                cuda::KernelCache());
                }),
                "")
          << name;
      const int stack = most_of(cubin, kStackBytes);
      std::printf("%-28s %3d registers, %4d bytes of stack, %5d of shared memory\n", name.c_str(),
                  most_of(cubin, kRegisters), stack, plan.shared_bytes());
      // The route of taps passes its points through local memory on purpose.
      const bool keeps_points = plan.fused && plan.route == cuda::Route::taps;
      EXPECT_GE(stack, 0) << name;
      EXPECT_LE(stack, keeps_points ? plan.held() * static_cast<int>(sizeof(Complex)) : 0) << name;
      EXPECT_LE(plan.shared_bytes() + kStaticBytes, kSharedBytes) << name;
    }
  }
}

}  // namespace
}  // namespace spectrad::test
