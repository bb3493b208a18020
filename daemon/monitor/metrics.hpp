#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>

#include "common/base/clock.hpp"
#include "common/transport/latencies.hpp"
#include "config/settings/settings.hpp"
#include "daemon/monitor/slow_frames.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad {

using Counter = std::atomic<std::uint64_t>;

/// Why a frame never reached the engine. The metrics call pool_full by its released name,
/// ring_full.
enum class Drop { incomplete, pool_full, missing, malformed };

inline constexpr Names<Drop, 4> kDrops{{{"incomplete", Drop::incomplete},
                                        {"ring_full", Drop::pool_full},
                                        {"missing", Drop::missing},
                                        {"malformed", Drop::malformed}}};

/// Adds up the time for which it runs, the current interval included.
class Stopwatch {
 public:
  void set_running(bool running) {
    const std::lock_guard lock(mutex_);
    if (running == running_) return;
    running_ = running;
    if (running) {
      started_ = Clock::now();
    } else {
      total_ += Clock::now() - started_;
    }
  }

  bool is_running() const {
    const std::lock_guard lock(mutex_);
    return running_;
  }

  Seconds read() const {
    const std::lock_guard lock(mutex_);
    return running_ ? total_ + (Clock::now() - started_) : total_;
  }

 private:
  mutable std::mutex mutex_;
  bool running_ = false;
  Deadline started_;
  Clock::duration total_{0};
};

/// A value that threads read and write as a whole.
template <class Value>
class Guarded {
 public:
  void set(Value value) {
    const std::lock_guard lock(mutex_);
    value_ = std::move(value);
  }

  Value read() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }

 private:
  mutable std::mutex mutex_;
  Value value_{};
};

struct RecordingStatus {
  enum class State { idle, recording, failed };

  State state = State::idle;
  std::string path{};      ///< The path of the present or the last file.
  std::string error{};     ///< Why the recording has failed.
  bool is_wanted = false;  ///< Whether a reconfiguration is to begin another file.

  /// What has been recorded since the command to start, in one file or several.
  struct Totals {
    std::string first_path{};
    std::uint64_t written = 0;
    std::uint64_t lost = 0;
  } totals{};

  std::string side_file_error{};  ///< Why the present or the last file lacks a side file.
};

/// Counts summed over a publisher's clients: offered = sent + dropped + abandoned + in flight.
struct PublisherMetrics {
  PublisherMetrics(int place, const PublisherSettings& settings)
      : index(place),
        url(settings.url.text),
        name(settings.name),
        is_file(settings.url.is_file()),
        is_optional(settings.recording.optional) {}

  /// Returns the recording's status, with a hang shown as a failure. A hung thread cannot report
  /// that itself.
  RecordingStatus read_recording() const {
    if (!hangs) return recording.read();
    return {RecordingStatus::State::failed, recording.read().path, "a write to its disk hangs"};
  }

  const int index;
  const std::string url;
  const std::string name;
  const bool is_file;
  const bool is_optional;
  Counter clients{0};
  /// Frames that one client would have been offered, had it been there throughout.
  Counter due{0};
  /// All the frames sent to clients that then left with some of them unread.
  Counter unconfirmed{0};
  Counter offered{0};
  Counter sent{0};
  Counter dropped{0};    ///< Frames lost to a full queue.
  Counter abandoned{0};  ///< Frames still waiting when their client left.
  Counter refused{0};    ///< Clients that were turned away, mostly for `max_clients`.
  Counter recording_failures{0};
  Guarded<RecordingStatus> recording;
  std::atomic<bool> hangs{false};
};

/// Every metric of the daemon. Any thread may update it.
struct Metrics {
  Counter& dropped(Drop reason) { return drops[static_cast<int>(reason)]; }
  const Counter& dropped(Drop reason) const { return drops[static_cast<int>(reason)]; }

  const std::uint64_t started_wall_ns = wall_ns();
  Counter received{0};
  Counter processed{0};
  std::array<Counter, kDrops.size()> drops{};
  Counter datagrams_discarded{0};
  Counter datagrams_passed_over{0};
  Guarded<ScanCounts> scan;
  Latencies latencies;
  SlowFrames slow_frames;
  Stopwatch source_paused;
  Counter generation{0};
  Counter reloads_refused{0};
  Counter peers_refused{0};
  /// True if the daemon is stopping and nothing has failed. A reconfiguration does not set it.
  std::atomic<bool> ends_cleanly{false};
  /// The publishers are added at the start, in the order of `publish`.
  std::deque<PublisherMetrics> publishers;
};

}  // namespace spectrad
