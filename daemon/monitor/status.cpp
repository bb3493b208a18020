#include "daemon/monitor/status.hpp"

#include <spdlog/fmt/fmt.h>

#include <nlohmann/json.hpp>

#include "common/base/build.hpp"
#include "common/base/json_text.hpp"
#include "common/transport/header.hpp"
#include "config/settings/recorded_settings.hpp"
#include "daemon/monitor/counters.hpp"

namespace spectrad {

namespace {

/// A file's name may be any bytes, and Prometheus refuses a whole page for one that is not UTF-8.
std::string as_utf8(const std::string& bytes) {
  return nlohmann::json::parse(json_text(bytes)).get<std::string>();
}

std::string label(const char* name, const std::string& value) {
  std::string text = name + std::string("=\"");
  for (const char letter : as_utf8(value)) {
    if (letter == '\\' || letter == '"' || letter == '\n') text += '\\';
    text += letter == '\n' ? 'n' : letter;
  }
  return text + '"';
}

/// Of the fine buckets, only those that end on 1, 2 or 5 times a power of ten are exported.
bool is_round(std::uint64_t ns) {
  while (ns % 10 == 0) ns /= 10;
  return ns == 1 || ns == 2 || ns == 5;
}

class Exposition {
 public:
  /// Begins a family. The samples that follow belong to it.
  Exposition& family(const char* name, const char* type, const char* help) {
    name_ = std::string("spectrad_") + name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    return *this;
  }

  template <class Value>
  void sample(Value value, const std::string& labels = "", const char* suffix = "") {
    text_ +=
        fmt::format("{}{}{} {}\n", name_, suffix, labels.empty() ? "" : "{" + labels + "}", value);
  }

  void counter(const CounterSamples& samples, const std::string& common_labels) {
    for (const CounterSample& each : samples) {
      std::string labels = common_labels;
      if (each.label != nullptr) {
        labels += (labels.empty() ? "" : ",") + label(each.label, each.label_value);
      }
      std::visit([&](auto value) { sample(value, labels); }, each.value);
    }
  }

  void histogram(const Distribution& times, const std::string& labels) {
    std::uint64_t cumulative = 0;
    for (std::size_t bucket = 0; bucket < Distribution::kBounds; ++bucket) {
      cumulative += times.buckets[bucket];
      const std::uint64_t bound = Distribution::bound_ns(bucket);
      if (!is_round(bound)) continue;
      sample(cumulative, fmt::format("{},le=\"{:g}\"", labels, to_seconds(bound)), "_bucket");
    }
    sample(times.count(), labels + ",le=\"+Inf\"", "_bucket");
    sample(to_seconds(times.sum_ns), labels, "_sum");
    sample(times.count(), labels, "_count");
  }

  const std::string& text() const { return text_; }

 private:
  std::string name_;
  std::string text_;
};

void add_counters(Exposition& page, const Metrics& metrics) {
  const auto begin_family = [&](const auto& row) {
    page.family(row.metric, row.is_gauge() ? "gauge" : "counter", row.help);
  };
  for (const auto& row : daemon_counters()) {
    begin_family(row);
    page.counter(row.read(metrics), "");
  }
  for (const auto& row : publisher_counters()) {
    begin_family(row);
    for (const PublisherMetrics& publisher : metrics.publishers) {
      page.counter(row.read(publisher), label("publisher", publisher.url));
    }
  }
}

void add_latencies(Exposition& page, const LatencyReading& latencies) {
  page.family("frame_latency_seconds", "histogram", "Time that a frame spends in each stage.");
  for (const auto& [word, stage] : kStages) {
    if (!is_inside_engine(stage)) page.histogram(latencies[stage], label("stage", word));
  }
  page.family("engine_seconds", "histogram", "The engine's own timing of the process stage.");
  for (const auto& [word, stage] : kStages) {
    if (is_inside_engine(stage)) page.histogram(latencies[stage], label("stage", word));
  }
}

void add_sensors(Exposition& page, const GpuSensors& gpu) {
  const auto add = [&](const std::optional<double>& value, const char* name, const char* help) {
    if (value) page.family(name, "gauge", help).sample(fmt::format("{:.10g}", *value));
  };
  add(gpu.hertz, "gpu_clock_hertz", "The GPU's clock now.");
  add(gpu.highest_hertz, "gpu_clock_limit_hertz", "The most that the power mode allows it.");
  add(gpu.celsius, "gpu_temperature_celsius", "The GPU's temperature.");
}

}  // namespace

std::string to_prometheus(const Metrics& metrics, EngineKind engine, const GpuSensors& gpu) {
  Exposition page;
  add_counters(page, metrics);
  add_latencies(page, metrics.latencies.read());
  page.family("start_time_seconds", "gauge", "When the daemon started, as Unix time.")
      .sample(fmt::format("{:.3f}", to_seconds(metrics.started_wall_ns)));
  add_sensors(page, gpu);
  page.family("build_info", "gauge", "The version, and the engine in use.")
      .sample(1, label("version", SPECTRAD_VERSION) + "," +
                     label("engine", name_of(kEngineKinds, engine)));
  return page.text();
}

namespace {

constexpr Names<RecordingStatus::State, 3> kRecordingStates{
    {{"idle", RecordingStatus::State::idle},
     {"recording", RecordingStatus::State::recording},
     {"failed", RecordingStatus::State::failed}}};

template <class Owner>
nlohmann::json describe_rows(const std::vector<CounterRow<Owner>>& rows, const Owner& owner) {
  nlohmann::json json;
  for (const CounterRow<Owner>& row : rows) {
    if (row.key == nullptr) continue;
    for (const CounterSample& sample : row.read(owner)) {
      nlohmann::json& place =
          sample.label == nullptr ? json[row.key] : json[row.key][sample.label_value];
      std::visit([&](auto value) { place = value; }, sample.value);
    }
  }
  return json;
}

}  // namespace

nlohmann::json describe_publisher(const PublisherMetrics& publisher) {
  nlohmann::json json = describe_rows(publisher_counters(), publisher);
  json.update({{"name", publisher.name},
               {"url", publisher.url},
               {"state", publisher.clients > 0 ? "serving" : "idle"}});
  if (!publisher.is_file) return json;
  const RecordingStatus recording = publisher.read_recording();
  json.update({{"state", name_of(kRecordingStates, recording.state)}, {"path", recording.path}});
  if (!recording.error.empty()) json["error"] = recording.error;
  if (!recording.side_file_error.empty()) json["side_file_error"] = recording.side_file_error;
  return json;
}

nlohmann::json describe_counters(const Metrics& metrics) {
  return describe_rows(daemon_counters(), metrics);
}

nlohmann::json describe_slowest(const Metrics& metrics) {
  auto frames = nlohmann::json::array();
  for (const TimedFrame& frame : metrics.slow_frames.slowest()) {
    nlohmann::json json{{"sequence", frame.sequence},
                        {"time", to_seconds(frame.wall_ns)},
                        {"seconds", to_seconds(frame.duration_ns())}};
    for (const auto& [word, stage] : kStages)
      json["stages"][word] = to_seconds(frame.stages[stage]);
    if (frame.publisher) json["publisher"] = *frame.publisher;
    frames.push_back(std::move(json));
  }
  return frames;
}

nlohmann::json describe_status(const Settings& settings, const Engine& engine,
                               const Metrics& metrics) {
  nlohmann::json status{{"version", SPECTRAD_VERSION},
                        {"started", to_seconds(metrics.started_wall_ns)},
                        {"settings", nlohmann::json::parse(config::to_json(settings.document))},
                        {"engine", name_of(kEngineKinds, engine.kind())},
                        {"engine_description", engine.description()},
                        {"counters", describe_counters(metrics)},
                        {"publishers", nlohmann::json::array()},
                        {"slowest", describe_slowest(metrics)}};
  for (const PublisherMetrics& publisher : metrics.publishers) {
    status["publishers"].push_back(describe_publisher(publisher));
  }
  return status;
}

}  // namespace spectrad
