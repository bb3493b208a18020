#include "daemon/monitor/counters.hpp"

namespace spectrad {
namespace {

// Each of these functions reads the samples of a row.

template <auto kMember, class Owner>
CounterSamples atomic_count(const Owner& owner) {
  return {{(owner.*kMember).load()}};
}

template <auto kMember>
CounterSamples scan_count(const Metrics& metrics) {
  return {{metrics.scan.read().*kMember}};
}

template <class Reasons, class Counts>
CounterSamples by_reason(const Reasons& reasons, const Counts& counts) {
  CounterSamples samples;
  samples.reserve(reasons.size());
  for (const auto& [word, reason] : reasons) {
    const std::uint64_t count = counts[static_cast<int>(reason)];
    samples.push_back({count, "reason", word});
  }
  return samples;
}

CounterSamples volumes_by_state(const Metrics& metrics) {
  const ScanCounts scan = metrics.scan.read();
  return {{scan.whole_volumes, "state", "whole"}, {scan.partial_volumes, "state", "partial"}};
}

/// A publisher that is not a file has no sample of a recording's counter.
CounterSamples if_recording(const PublisherMetrics& publisher, std::uint64_t count) {
  return publisher.is_file ? CounterSamples{{count}} : CounterSamples{};
}

}  // namespace

const std::vector<CounterRow<Metrics>>& daemon_counters() {
  static const std::vector<CounterRow<Metrics>> rows{
      // Rows are read in order. With this one first, it never exceeds the count received.
      {"frames_processed_total", "processed", "Frames that the engine has finished.",
       atomic_count<&Metrics::processed>, &SummaryFigures::processed},
      {"frames_received_total", "received", "Whole frames taken in.",
       atomic_count<&Metrics::received>},
      {"frames_dropped_total", "dropped", "Frames lost before processing.",
       [](const Metrics& metrics) { return by_reason(kDrops, metrics.drops); },
       &SummaryFigures::dropped},
      {"source_paused_seconds_total", "source_paused_seconds",
       "Time that the source waited for a slot.",
       [](const Metrics& metrics) {
         return CounterSamples{{metrics.source_paused.read().count()}};
       },
       &SummaryFigures::paused_seconds},
      {"places_completed_total", "places_completed", "Places whose frames all came, in order.",
       scan_count<&ScanCounts::whole_places>},
      {"places_lost_total", "places_lost", "Places that gave no combined result.",
       [](const Metrics& metrics) {
         return by_reason(kPlaceLosses, metrics.scan.read().lost_places);
       },
       &SummaryFigures::lost_places},
      {"volumes_total", "volumes", "Volumes that have ended, with all their places or some.",
       volumes_by_state},
      {"frames_late_total", "late", "Frames of a scan that came twice, or after a later one.",
       scan_count<&ScanCounts::late_frames>, &SummaryFigures::late_frames},
      {"datagrams_discarded_total", "datagrams_discarded", "Datagrams that Linux had no room for.",
       atomic_count<&Metrics::datagrams_discarded>},
      {"datagrams_passed_over_total", "datagrams_passed_over",
       "Datagrams that do not fit source.datagram.match.",
       atomic_count<&Metrics::datagrams_passed_over>},
      {"frames_slow_total", "slow", "Frames past slow_frame.",
       [](const Metrics& metrics) { return CounterSamples{{metrics.slow_frames.count()}}; }},
      {"settings_generation", nullptr, "1, and one more for each accepted reload.",
       atomic_count<&Metrics::generation>},
      {"reloads_refused_total", "reloads_refused", "Reloads that changed nothing.",
       atomic_count<&Metrics::reloads_refused>},
      {"peers_refused_total", "peers_refused", "Connections and datagrams from outside allow.",
       atomic_count<&Metrics::peers_refused>},
  };
  return rows;
}

const std::vector<CounterRow<PublisherMetrics>>& publisher_counters() {
  static const std::vector<CounterRow<PublisherMetrics>> rows{
      {"clients", "clients", "Clients connected, or 1 for an open file.",
       atomic_count<&PublisherMetrics::clients>, &SummaryFigures::clients},
      {"client_frames_offered_total", "offered", "Frames meant for a client.",
       atomic_count<&PublisherMetrics::offered>},
      {"client_frames_sent_total", "sent", "Frames written whole to a client.",
       atomic_count<&PublisherMetrics::sent>},
      {"client_frames_dropped_total", "dropped", "Frames lost to a client's full queue.",
       atomic_count<&PublisherMetrics::dropped>, &SummaryFigures::dropped_for_clients},
      {"client_frames_abandoned_total", "abandoned",
       "Frames still on their way when their client went.",
       atomic_count<&PublisherMetrics::abandoned>},
      {"clients_refused_total", "refused", "Clients turned away, as at max_clients.",
       atomic_count<&PublisherMetrics::refused>},
      {"recording_failed", nullptr, "1 from a failure until the next file is begun.",
       [](const PublisherMetrics& publisher) {
         const bool has_failed = publisher.read_recording().state == RecordingStatus::State::failed;
         return if_recording(publisher, has_failed ? 1 : 0);
       }},
      {"recording_failures_total", "failures", "Times that a recording has failed.",
       [](const PublisherMetrics& publisher) {
         return if_recording(publisher, publisher.recording_failures);
       }},
  };
  return rows;
}

}  // namespace spectrad
