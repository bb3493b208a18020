// Runs the job of the settings on the GPU and on the CPU, and compares their results.
#include <cmath>
#include <complex>
#include <cstring>

#include "client/pipeline/embedded_pipeline.hpp"
#include "common/base/errors.hpp"
#include "common/base/wait.hpp"
#include "config/settings/pools.hpp"
#include "offline/simulator/simulator.hpp"
#include "tools/doctor/checks.hpp"

namespace spectrad::doctor {
namespace {

/// Adds up ||gpu - cpu|| / ||cpu|| for one output.
class Difference {
 public:
  Difference(const OutputShape& shape, const OutputTuning& tuning)
      : shape_(shape), tuning_(tuning) {}

  void add(const std::byte* gpu, const std::byte* cpu, std::size_t bytes) {
    switch (shape_.type) {
      case ValueType::u8: return add_values<std::uint8_t>(gpu, cpu, bytes);
      case ValueType::u16: return add_values<std::uint16_t>(gpu, cpu, bytes);
      default: return add_values<float>(gpu, cpu, bytes);
    }
  }

  double relative() const { return difference_ == 0 ? 0 : std::sqrt(difference_ / size_); }

 private:
  template <class Value>
  void add_values(const std::byte* gpu, const std::byte* cpu, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += sizeof(Value)) {
      double got = *reinterpret_cast<const Value*>(gpu + at);
      double expected = *reinterpret_cast<const Value*>(cpu + at);
      if (std::isnan(got) && std::isnan(expected)) continue;  // No frame came to this place.
      if constexpr (std::is_integral_v<Value>) {
        if (std::abs(got - expected) <= 1) got = expected;  // Either count may be the nearest.
        const auto [low, high] = tuning_.range;
        for (double* count : {&got, &expected}) {
          *count = low + (high - low) * *count / std::numeric_limits<Value>::max();
        }
      }
      difference_ += std::norm(comparable(got) - comparable(expected));
      size_ += std::norm(comparable(expected));
    }
  }

  /// An angle wraps, and decibels would blow up the rounding of the faintest bins.
  std::complex<double> comparable(double value) const {
    if (shape_.value == ValueKind::phase || shape_.value == ValueKind::doppler) {
      return std::polar(1.0, value);
    }
    return tuning_.scale == Scale::db ? std::pow(10, value / 20) : value;
  }

  const OutputShape& shape_;
  const OutputTuning& tuning_;
  double difference_ = 0;
  double size_ = 0;
};

/// Returns the largest difference of any output, over one place of the simulator's frames.
double largest_difference(EmbeddedPipeline& gpu, EmbeddedPipeline& cpu, const Settings& settings) {
  const Layout& layout = settings.layout;
  std::vector<Difference> differences;
  OutputSet used;
  for (int i = 0; i < layout.output_count(); ++i) {
    differences.emplace_back(layout.outputs[i], settings.tuning.outputs[i]);
    used[i] = layout.outputs[i].used;
  }
  const auto compare = [&] {
    for (int i = 0; i < layout.output_count(); ++i) {
      if (cpu.header(i)) differences[i].add(gpu.results(i), cpu.results(i), layout.result_bytes(i));
    }
  };

  Simulator simulator(layout.frame, {}, settings.source.simulation);
  const Wakeup never;
  for (int frame = 0; frame < layout.scan.repeats; ++frame) {
    simulator.read(cpu.spectra(), never);
    std::memcpy(gpu.spectra(), cpu.spectra(), layout.frame.bytes());
    for (EmbeddedPipeline* pipeline : {&gpu, &cpu}) pipeline->process(used);
    compare();
  }
  if (layout.scan.groups_frames()) {
    for (EmbeddedPipeline* pipeline : {&gpu, &cpu}) pipeline->flush_pictures();
    compare();
  }

  double largest = 0;
  for (const Difference& difference : differences) {
    if (std::isnan(difference.relative())) return difference.relative();
    largest = std::max(largest, difference.relative());
  }
  return largest;
}

void compare_engines(const Setup& setup, Settings settings, const char* what, Findings& findings) {
  EmbeddedPipeline gpu(settings);
  const std::string engine = name_of(kEngineKinds, gpu.engine().kind());
  if (!SPECTRAD_FFTW) {
    return findings.ok(
        "job", fmt::format("{} run on the {} engine; this build has no CPU engine to compare with",
                           what, engine));
  }
  settings.engine.backend = Backend::cpu;
  EmbeddedPipeline cpu(settings);
  const double difference = largest_difference(gpu, cpu, settings);
  const std::string text = fmt::format(
      "{} on the {} engine differ from the CPU's results by {:.1e}", what, engine, difference);
  // This is a hundred times the promised bounds together. Those hold for a whole line's magnitudes,
  // whereas faint bins, their angles and the ties of a mask may rightly differ by more.
  const bool is_half = settings.layout.half_precision;
  if (difference < (is_half ? 0.31 : 0.02)) return findings.ok("job", text);
  // Half precision can drown such angles on a sound GPU, yet they stay nearer than random ones.
  if (!(is_half && difference < 1)) throw fault("{}", text);
  findings.add(Verdict::warning, "job", text, setup.command_to_set({"pipeline.precision=single"}));
}

}  // namespace

void check_job(const Setup& setup, Findings& findings) {
  constexpr int kMostRepeats = 8;
  Settings settings = setup.settings;
  if (settings.engine.backend == Backend::cpu || gpu_obstacle(settings.engine.device)) return;
  settings.layout = layout_in_use(settings);
  settings.layout.scan.repeats = std::min(settings.layout.scan.repeats, kMostRepeats);
  settings.layout.scan.min_repeats = 0;
  settings.tuning.scan_offset = 0;

  const OwnCode code = settings.tuning.code;
  if (!code.text.empty()) {
    try {
      const EmbeddedPipeline with_code(settings);
      findings.ok("code", code.file + " compiles, and runs on a blank frame");
    } catch (const Error& error) {
      findings.add(Verdict::failure, "code", error.what(),
                   setup.command_to_set({"pipeline.code.file=PATH"}));
    }
    settings.tuning.code = {};
  }
  try {
    compare_engines(setup, settings,
                    code.text.empty() ? "the settings" : "the settings without their code",
                    findings);
  } catch (const Error& error) {
    findings.add(Verdict::failure, "job", error.what(),
                 setup.command_to_set({settings.engine.engine == GpuEngine::cufft
                                           ? "pipeline.engine=auto"
                                           : "pipeline.engine=cufft"}));
  }
}

}  // namespace spectrad::doctor
