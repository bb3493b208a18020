// Times the real daemon with shared memory in and out.
#include <algorithm>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/daemon_process.hpp"
#include "tools/bench/traffic.hpp"

namespace spectrad::bench {
namespace {

struct Candidate {
  const char* memory;
  int streams;
  int slices;
  const char* wait;

  std::string name() const {
    return fmt::format("{}, streams {}, slices {}, {}", memory, streams, slices, wait);
  }
  std::string yaml() const {
    return fmt::format(
        "pipeline: {{memory: {}, streams: {}, slices: {}, slots: {}}}\nscheduling: {{wait: {}}}",
        memory, streams, slices, slots(), wait);
  }
  Overrides overrides() const {
    return {fmt::format("pipeline={{memory: {}, streams: {}, slices: {}, slots: {}}}", memory,
                        streams, slices, slots()),
            fmt::format("scheduling.wait={}", wait)};
  }
  int slots() const { return std::max(8, 2 * streams); }
};

class ShmBench {
 public:
  ShmBench(const Plan& plan, Report& report)
      : plan_(plan), report_(report), checker_(plan.frame.samples) {
#if SPECTRAD_HAS_NVCC
    if (!gpu_obstacle()) bus_ = time_bus(plan.frame);
#endif
  }

  void run() {
    const Candidate fastest =
        throughput("full_f32", "full f32", {}, bus_.download_f32, bus_.both_f32);
    throughput("half_u8", "half u8", {FrameChecker::kHalfU8}, bus_.download_half_u8,
               bus_.both_half_u8);
    const Candidate lowest_latency = paced();
    after_idle(lowest_latency);
    sizes(lowest_latency);
    if (has_gpu()) memory_modes();
    report_.advice = {{"the most frames a second", fastest.yaml()},
                      {"the least latency", lowest_latency.yaml()}};
  }

 private:
  bool has_gpu() const {
    return bus_.upload > 0;
  }

  std::vector<Candidate> candidates(std::vector<Candidate> for_gpu) const {
    return has_gpu() ? std::move(for_gpu) : std::vector<Candidate>{{"auto", 1, 1, "sleep"}};
  }

  Arrivals measure(const Overrides& overrides, const Traffic& traffic,
                   double* mebibytes = nullptr) const {
    plan_.on_step();
    DaemonProcess daemon(traffic.frame, overrides);
    Receiver receiver = daemon.connect();
    Arrivals arrivals = run_traffic(daemon.source_url(), receiver, traffic, checker_);
    if (mebibytes != nullptr) *mebibytes = daemon.resident_mebibytes();
    return arrivals;
  }

  /// Makes a group whose baseline, if there is a GPU, is the bare bus.
  Group against_bus(std::string name, std::string title, const char* bus_name, double bus) const {
    Group group{std::move(name), std::move(title), has_gpu(), {}};
    if (has_gpu()) group.timings.push_back({bus_name, bus, 0, {}});
    return group;
  }

  /// Adds a timing for each candidate, and returns the fastest.
  template <class Measure>
  static Candidate best_of(const std::vector<Candidate>& tried, Group& group, Measure measure_one) {
    for (const Candidate& candidate : tried) group.timings.push_back(measure_one(candidate));
    const auto first = group.timings.end() - static_cast<std::ptrdiff_t>(tried.size());
    return tried[std::min_element(first, group.timings.end(),
                                  [](const Timing& a, const Timing& b) {
                                    return a.microseconds < b.microseconds;
                                  }) -
                 first];
  }

  Candidate throughput(const std::string& name, const std::string& title, const Overrides& output,
                       double download, double both) {
    Group group =
        against_bus("shm_" + name, "shm in and out, flat out, " + title,
                    "the slower of a bare upload and download", std::max(bus_.upload, download));
    if (has_gpu()) group.timings.push_back({"both at once, bare", both, 0, {}});
    const Traffic traffic{plan_.frame, plan_.count(has_gpu() ? 4000 : 200)};
    const Candidate best = best_of(
        candidates({{"pinned", 3, 1, "sleep"},
                    {"pinned", 4, 1, "sleep"},
                    {"pinned", 6, 1, "sleep"},

                    {"pinned", 6, 1, "spin"},
                    {"mapped", 3, 1, "sleep"}}),
        group, [&](const Candidate& candidate) {
          return measure(candidate.overrides() + output, traffic).throughput(candidate.name());
        });
    report_.groups.push_back(group);
    return best;
  }

  Candidate paced() {
    Group group = against_bus("shm_paced", "shm in and out, 100 a second, p50",
                              "a bare upload plus download", bus_.upload + bus_.download_f32);
    const Candidate best =
        best_of(candidates({{"pinned", 3, 1, "sleep"},
                            {"mapped", 3, 1, "sleep"},
                            {"pinned", 1, 1, "spin"},
                            {"mapped", 1, 1, "spin"},
                            {"pinned", 1, 3, "spin"},
                            {"pinned", 1, 4, "spin"}}),
                group, [&](const Candidate& candidate) {
                  return measure(candidate.overrides(), {plan_.frame, plan_.count(150), 100})
                      .latency(candidate.name());
                });
    Traffic longer{plan_.frame, plan_.count(1000), 100};
    group.timings.push_back(
        measure(best.overrides(), longer).latency("the best of those, for longer"));
    longer.client_spins = true;
    group.timings.push_back(
        measure(best.overrides(), longer).latency("the same, to a client that spins"));
    report_.groups.push_back(group);
    return best;
  }

  void after_idle(const Candidate& candidate) {
    const Arrivals arrivals = measure(candidate.overrides(), {plan_.frame, plan_.quick ? 1 : 3, 1});
    report_.groups.push_back(
        {"shm_idle", "shm in and out, p50", false, {arrivals.latency("after a second's idle")}});
  }

  void sizes(const Candidate& candidate) {
    Group group{"shm_sizes", "shm in and out, small pools, p50", false, {}};
    const int lines = plan_.frame.lines;
    for (const int scaled : {(lines + 9) / 10, lines, 10 * lines}) {
      const Traffic traffic{{scaled, plan_.frame.samples},
                            plan_.count(30),
                            scaled > lines && !has_gpu() ? 5.0 : 50.0};
      double mebibytes = 0;
      Timing timing =
          measure(candidate.overrides() +
                      Overrides{"pipeline.slots=2", "pipeline.streams=1", "publish[0].queue=1"},
                  traffic, &mebibytes)
              .latency(fmt::format("{} lines", scaled));
      timing.details.emplace_back("resident MiB", mebibytes);
      group.timings.push_back(timing);
    }
    report_.groups.push_back(group);
  }

  // Managed memory cannot be shared, so all three are compared on Unix sockets.
  void memory_modes() {
    Group group{"memory_modes", "Unix sockets in and out, 30 a second, p50", false, {}};
    for (const std::string memory : {"pinned", "mapped", "managed"}) {
      const Overrides overrides{"source.url=unix:in", "publish[0].url=unix:out",
                                "pipeline.memory=" + memory};
      group.timings.push_back(
          measure(overrides, {plan_.frame, plan_.count(30), 30}).latency(memory));
    }
    report_.groups.push_back(group);
  }

  const Plan& plan_;
  Report& report_;
  const FrameChecker checker_;
  Bus bus_;
};

}  // namespace

void time_shm(const Plan& plan, Report& report) {
  ShmBench(plan, report).run();
}

}  // namespace spectrad::bench
