// The daemon's life: start, run, drain. All of this runs on the main thread.
#include "daemon/service.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <csignal>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "common/base/signals.hpp"
#include "config/named_files.hpp"
#include "daemon/control/control_server.hpp"
#include "daemon/core/scheduling.hpp"
#include "daemon/core/ticker.hpp"
#include "daemon/ingest/source.hpp"
#include "daemon/monitor/monitor.hpp"
#include "daemon/publish/publisher.hpp"
#include "daemon/systemd/notify.hpp"
#include "offline/simulator/simulator.hpp"

namespace spectrad {
namespace {

/// A thread that hangs in the driver can be neither stopped nor joined.
[[noreturn]] void abandon_engine() {
  spdlog::critical("the engine hangs, so its frames are given up");
  std::_Exit(static_cast<int>(Cause::fault));
}

class Service {
 public:
  Service(const Settings& settings, const SettingsOrigin& origin, EngineMaker engine_maker,
          std::unique_ptr<FrameFeed> file)
      : settings_(settings),
        resources_(acquire_resources(settings, engine_maker)),
        processor_(
            resources_, settings, metrics_,
            [this](const Frame& frame) {
              for (const auto& publisher : publishers_) publisher->offer(frame);
              if (tap_) tap_->offer(frame);
            },
            [this](const std::exception_ptr& failure) { report_end(failure); }),
        intake_(
            *resources_.spectra, [this](Frame frame) { processor_.submit(std::move(frame)); },
            metrics_),
        reloader_(settings, origin, processor_, metrics_) {
    // Files last, so that a busy port leaves nothing behind on the disk.
    open_source(std::move(file));
    if (settings.http) {
      // A file that plays once must not be spent on a page, which sees only some of its frames.
      tap_.emplace(io_, settings.layout.frame, [this] {
        if (settings_.source.loop) note_consumer();
      });
    }
    monitor_.emplace(io_, gate_, settings, metrics_, *resources_.engine, tap_ ? &*tap_ : nullptr,
                     [this] { return diagnose(); });
    if (settings.control) control_.emplace(io_, gate_, *settings.control, reloader_);
    open_socket_publishers();
    open_file_publishers();
    gate_.report_unclaimed();
  }

  ~Service() { give_up_.raise(); }

  void run() {
    io_.poll();  // lets in the clients that came during a restart, before the first frame
    wait_for_signal();
    const auto& publishers = settings_.publishers;
    const bool has_only_sockets =
        !publishers.empty() &&
        std::all_of(publishers.begin(), publishers.end(),
                    [](const auto& entry) { return entry.url.scheme != Scheme::file; });
    may_start_ = true;
    if (is_offline() && has_only_sockets && !has_had_client_) {
      spdlog::info("source: waiting for the first client");
    } else {
      start_source();
    }
    spdlog::info("ready");
    systemd::ready();
    io_.run();

    if (is_offline() && metrics_.processed > 0) monitor_->log_summary();
    spdlog::info("stopped after {} frames", metrics_.processed.load());
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  bool is_offline() const { return settings_.source.url.scheme == Scheme::file; }

  void open_source(std::unique_ptr<FrameFeed> feed) {
    const auto ended = [this](const std::exception_ptr& failure) { report_end(failure); };
    const SourceSettings& source = settings_.source;
    if (source.url.has_connections() || source.url.scheme == Scheme::udp) {
      const auto make = source.url.has_connections() ? make_connected_source : make_udp_source;
      source_ = make(settings_, gate_, intake_, ended);
      return;
    }
#if SPECTRAD_HAS_ZMQ
    if (source.url.is_zmq()) {
      source_ = make_zmq_source(settings_, gate_, intake_, ended);
      return;
    }
#endif
    if (!feed) feed = std::make_unique<Simulator>(settings_.layout.frame, source.optics);
    total_frames_ = feed->total_frames();
    source_ = make_paced_source(std::move(feed), source.rate, intake_, ended);
  }

  Outlet::Context context_for(const PublisherSettings& publisher) {
    return {publisher,
            publisher.data == Data::spectra ? *resources_.spectra : *resources_.magnitudes,
            settings_.extents_of(publisher.data),
            metrics_.publishers.emplace_back(publisher.url.text),
            metrics_.latencies,
            give_up_};
  }

  void open_socket_publishers() {
    const auto on_client = [this] { note_consumer(); };
    for (const PublisherSettings& publisher : settings_.publishers) {
      if (publisher.url.has_connections()) {
        publishers_.push_back(make_socket_publisher(io_, gate_, context_for(publisher), on_client));
      }
#if SPECTRAD_HAS_ZMQ
      if (publisher.url.is_zmq()) {
        publishers_.push_back(make_zmq_publisher(
            gate_, context_for(publisher), [this, on_client] { asio::post(io_, on_client); },
            report_failure_of(publisher)));
      }
#endif
    }
  }

  void open_file_publishers() {
    for (const PublisherSettings& publisher : settings_.publishers) {
      if (publisher.url.scheme != Scheme::file) continue;
      publishers_.push_back(make_file_publisher(context_for(publisher), settings_.layout,
                                                report_failure_of(publisher)));
    }
  }

  /// For a publisher that has one outlet, and so ends with it.
  Outlet::Closed report_failure_of(const PublisherSettings& publisher) {
    return [this, key = publisher.key](const std::optional<std::string>& failure) {
      if (!failure) return;
      asio::post(io_, [this, key, why = *failure] {
        if (is_offline() && flush_deadline_ == kNever) {
          return end(std::make_exception_ptr(fault("{}: {}", key, why)));
        }
        spdlog::error("{}: {}; only this publisher is closed", key, why);
      });
    };
  }

  void note_consumer() {
    has_had_client_ = true;
    if (may_start_) start_source();
  }

  void start_source() {
    if (!source_ || std::exchange(source_started_, true)) return;
    source_->start();
    if (is_offline()) {
      progress_.emplace("frames");
      progress_ticker_.start(Seconds(0.1),
                             [this] { progress_->show(metrics_.processed, total_frames_); });
    }
  }

  /// How long a frame or a thread may take before that is a fault.
  Seconds patience() const {
    return std::max(Seconds(5), 20 * resources_.warm_up);
  }

  std::optional<std::string> diagnose() {
    if (processor_.overdue(patience())) return "a frame is overdue in the engine";
    if (source_ && source_->unanswered_for() > patience())
      return "the acquisition thread does not answer";
    return std::nullopt;
  }

  void wait_for_signal() {
    signal_watch_.async_wait(asio::posix::descriptor_base::wait_read, [this](ErrorCode) {
      while (const auto signal = signals_.take()) {
        if (*signal == SIGHUP) {
          reloader_.reload({});
        } else {
          stop(*signal);
        }
      }
      wait_for_signal();
    });
  }

  void stop(int signal) {
    spdlog::info("{}: finishing the frames in flight", signal == SIGINT ? "SIGINT" : "SIGTERM");
    if (flush_deadline_ != kNever) give_up_.raise();  // asked twice
    drain(after(settings_.flush_timeout));
  }

  /// From any thread.
  void report_end(const std::exception_ptr& failure) {
    asio::post(io_, [this, failure] { end(failure); });
  }

  /// At the end of a file, clients get as long as they need.
  void end(const std::exception_ptr& failure) {
    if (!failure_) failure_ = failure;
    drain(failure ? after(settings_.flush_timeout) : kNever);
  }

  void drain(Deadline deadline) {
    flush_deadline_ = std::min(flush_deadline_, deadline);
    if (!source_) return;
    systemd::stopping();
    reloader_.close();
    source_.reset();
    drain_ticker_.start(Seconds(0.002), [this] {
      if (Clock::now() >= flush_deadline_) give_up_.raise();
      if (processor_.overdue(patience())) abandon_engine();
      if (!processor_.drained()) return;
      for (const auto& publisher : publishers_) publisher->finish();
      if (std::all_of(publishers_.begin(), publishers_.end(), std::mem_fn(&Publisher::finished))) {
        asio::post(io_, [this] { io_.stop(); });  // behind what the publishers reported last
      }
    });
  }

  // In the order of construction. Each part may use those above it, and is destroyed before them.
  const Settings& settings_;
  asio::io_context io_;
  const Signals signals_{SIGTERM, SIGINT, SIGHUP};
  asio::posix::stream_descriptor signal_watch_{io_, ::dup(signals_.fd())};
  Wakeup give_up_;
  Metrics metrics_;
  Gate gate_{settings_.allow, metrics_};
  Resources resources_;
  std::vector<std::unique_ptr<Publisher>> publishers_;
  std::optional<Tap> tap_;
  Processor processor_;
  Intake intake_;
  Reloader reloader_;
  std::unique_ptr<Source> source_;
  std::optional<Monitor> monitor_;
  std::optional<ControlServer> control_;

  std::optional<ProgressLine> progress_;
  std::optional<std::uint64_t> total_frames_;
  Ticker progress_ticker_{io_};
  Ticker drain_ticker_{io_};
  bool has_had_client_ = false;
  bool may_start_ = false;
  bool source_started_ = false;
  Deadline flush_deadline_ = kNever;
  std::exception_ptr failure_;
};

}  // namespace

void serve(const Settings& settings, const SettingsOrigin& origin, EngineMaker engine_maker) {
  auto file = open_source_file(settings);
  check_output_files(settings);
  apply_scheduling(settings);
  Service(settings, origin, engine_maker, std::move(file)).run();
}

}  // namespace spectrad
