// Builds the daemon's parts, connects them, and runs the main thread's event loop.
#include "daemon/service.hpp"

#include <malloc.h>
#include <spdlog/spdlog.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <csignal>

#include "common/base/errors.hpp"
#include "common/base/wait.hpp"
#include "config/settings/named_files.hpp"
#include "daemon/control/control_server.hpp"
#include "daemon/control/state_file.hpp"
#include "daemon/dataflow/scheduling.hpp"
#include "daemon/monitor/monitor.hpp"
#include "daemon/monitor/outcome.hpp"
#include "daemon/monitor/systemd.hpp"
#include "daemon/view/steering.hpp"

namespace spectrad {
namespace {

class Service final : Commands::Host {
 public:
  /// `live` is the `written` settings with the values of the state file applied.
  Service(const config::LiveSettings& written, const config::LiveSettings& live,
          EngineMaker engine_maker, std::unique_ptr<FrameFeed> file)
      : outcome_(live.settings().source, file ? file->total_frames() : std::nullopt, metrics_),
        policy_(live.settings().allow, metrics_),
        commands_(io_, *this, live, metrics_),
        dataflow_context_{io_,
                          policy_,
                          metrics_,
                          engine_maker,
                          [this](const std::exception_ptr& failure) { on_end(failure); },
                          [this](const std::string& message) { on_publisher_failure(message); },
                          [this] { on_drained(); }} {
    for (const PublisherSettings& publisher : settings().publishers) {
      metrics_.publishers.emplace_back(metrics_.publishers.size(), publisher);
    }
    try {
      make_dataflow(settings(), metrics_.generation, std::move(file));
    } catch (const Error& error) {
      if (live.values() == written.values()) throw;
      start_with_less_state(written, live.values().tuning_only(), error.what());
    }
    monitor_.emplace(io_, policy_, settings(), metrics_,
                     [this] { return dataflow_->find_hang(false); });
    if (settings().http) steering_.emplace(commands_, metrics_);
    if (settings().control) control_.emplace(io_, policy_, *settings().control, commands_);
    open_dataflow(true);  // Publishers open last, so that a busy port leaves no recording behind.
    policy_.warn_of_unclaimed();
  }

  void run() {
    io_.poll();  // Clients that connected during a restart are accepted before the first frame.
    wait_for_signal();
    dataflow_->start();
    if (outcome_.plays_once()) {
      client_check_.start(Seconds(0.1), [this] { stop_if_all_clients_left(); });
    }
    if (steering_) spdlog::info("the live view and its controls are at {}", view_address());
    spdlog::info("ready");
    systemd::ready();
    io_.run();

    commands_.finish();
    monitor_->log_slow_frame();
    if (is_offline() && metrics_.processed > 0) monitor_->log_summary();
    spdlog::info("stopped after {} frames", metrics_.processed.load());
    outcome_.check();
  }

 private:
  /// A reconfiguration that waits for the dataflow to drain.
  struct Reconfiguration {
    Settings next;
    SourceFiles files;
    std::vector<ListenPolicy::Shared> sockets;
    Rebuilt done;
  };

  const Settings& settings() const { return commands_.settings(); }
  bool is_offline() const { return settings().source.url.is_file(); }

  /// Tries `values` in place of the state file's, and then none at all. If that fails too, as while
  /// the GPU is not ready, the state file is not the cause and is kept.
  void start_with_less_state(const config::LiveSettings& written, const config::LiveValues& values,
                             const std::string& why) try {
    std::vector<std::string> dropped;
    const config::LiveSettings rest = written.restored(values, dropped);
    make_dataflow(rest.settings(), metrics_.generation, open_source_file(rest.settings()));
    commands_.use(rest);
    set_state_aside(settings().state, why, rest.values());
  } catch (const Error& error) {
    if (values.overrides.empty()) throw;
    start_with_less_state(written, {}, error.what());
  }

  Dataflow& dataflow() override { return *dataflow_; }

  std::string view_address() const override {
    return steering_ ? steering_->address(monitor_->http_address()) : "";
  }

  void rebuild(const Settings& next, SourceFiles files, Rebuilt done) override {
    if (const auto hang = dataflow_->find_hang(true)) throw unavailable("{}", *hang);
    dataflow_->check_room_for(next);
    reconfiguration_ = {next, std::move(files), policy_.hold_sockets(), std::move(done)};
    dataflow_->drain(after(settings().flush_timeout));
  }

  void on_drained() {
    if (is_stopping_) return io_.stop();
    Reconfiguration pending = *std::exchange(reconfiguration_, std::nullopt);
    std::string error;
    try {
      replace_dataflow(pending.next, metrics_.generation + 1, std::move(pending.files.next));
      metrics_.slow_frames.start_afresh();
    } catch (const std::exception& failure) {
      error = failure.what();
      spdlog::warn("going back to the old settings: {}", error);
      // If this fails too, the daemon ends, and its next start has the old settings.
      replace_dataflow(settings(), metrics_.generation, pending.files.fallback.get());
    }
    pending.done(error);
  }

  /// The old dataflow is destroyed first, since there may not be memory for both.
  void make_dataflow(const Settings& next, std::uint32_t generation,
                     std::unique_ptr<FrameFeed> file) {
    dataflow_.reset();
    ::malloc_trim(0);  // Returns the old dataflow's memory to Linux.
    dataflow_ = std::make_unique<Dataflow>(dataflow_context_, next, generation, std::move(file));
  }

  void replace_dataflow(const Settings& next, std::uint32_t generation,
                        std::unique_ptr<FrameFeed> file) {
    make_dataflow(next, generation, std::move(file));
    open_dataflow(false);
    dataflow_->start();
  }

  void open_dataflow(bool is_first) {
    HttpServer::Routes routes = dataflow_->view_routes();
    if (steering_) routes.merge(steering_->routes());
    monitor_->serve(std::move(routes), dataflow_->engine().kind());
    dataflow_->open_publishers(is_first);
  }

  /// With no failure, as at the end of a file, the clients get as long as they need.
  void on_end(const std::exception_ptr& failure) {
    if (reconfiguration_ && !failure) return;  // The drain itself has ended the source.
    outcome_.note_failure(failure);
    if (!is_stopping_) outcome_.note_end_of_source();
    stop(failure ? after(settings().flush_timeout) : kNever);
  }

  /// An offline run that cannot write its results has failed, whereas a live daemon carries on.
  void on_publisher_failure(const std::string& message) {
    if (is_offline() && !has_deadline_ && !reconfiguration_) {
      on_end(std::make_exception_ptr(fault("{}", message)));
    } else {
      spdlog::error("{}; only this publisher is closed", message);
    }
  }

  /// Clients get `flush_timeout` to take their frames. A second signal ends that wait.
  void on_stop_signal(int signal) {
    spdlog::info("{}: finishing the frames in flight", signal == SIGINT ? "SIGINT" : "SIGTERM");
    outcome_.note_signal(signal);
    stop(has_deadline_ ? Clock::now() : after(settings().flush_timeout));
  }

  void stop(Deadline deadline) {
    metrics_.ends_cleanly = !outcome_.has_failed();
    has_deadline_ = has_deadline_ || deadline != kNever;
    if (!std::exchange(is_stopping_, true)) {
      systemd::stopping();
      commands_.close();
      if (reconfiguration_)
        std::exchange(reconfiguration_, std::nullopt)->done("the daemon is stopping");
    }
    dataflow_->drain(deadline);
  }

  void stop_if_all_clients_left() {
    if (is_stopping_ || !outcome_.has_lost_all_clients()) return;
    on_end(std::make_exception_ptr(fault("the last client left before the end of the file")));
  }

  void wait_for_signal() {
    signal_watch_.async_wait(asio::posix::descriptor_base::wait_read, [this](ErrorCode) {
      while (const auto signal = signals_.take()) {
        *signal == SIGHUP ? commands_.handle({}, sighup_caller_) : on_stop_signal(*signal);
      }
      wait_for_signal();
    });
  }

  // The order matters: each part may use those above it, and is destroyed before them.
  asio::io_context io_;
  const Signals signals_{SIGTERM, SIGINT, SIGHUP};
  asio::posix::stream_descriptor signal_watch_{io_, ::dup(signals_.fd())};
  Metrics metrics_;
  RunOutcome outcome_;
  ListenPolicy policy_;
  Commands commands_;
  const Dataflow::Context dataflow_context_;
  std::unique_ptr<Dataflow> dataflow_;
  std::optional<Steering> steering_;
  std::optional<Monitor> monitor_;
  std::optional<ControlServer> control_;
  std::optional<Reconfiguration> reconfiguration_;
  const Commands::CallerPtr sighup_caller_ = std::make_shared<Caller>();
  Ticker client_check_{io_};
  bool is_stopping_ = false;
  bool has_deadline_ = false;  // A signal or a failure has limited the time that clients get.
};

}  // namespace

void serve(const config::LiveSettings& written, EngineMaker engine_maker) {
  check_state_file(written);
  const config::LiveSettings live = restore_state(written);
  const Settings& settings = live.settings();
  spdlog::set_level(settings.log);
  log_warnings(settings);
  auto file = open_source_file(settings);
  check_output_files(settings);
  apply_scheduling(settings);
  Service(written, live, engine_maker, std::move(file)).run();
}

}  // namespace spectrad
