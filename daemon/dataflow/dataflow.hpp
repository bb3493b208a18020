#pragma once

#include "daemon/control/background_capture.hpp"
#include "daemon/dataflow/drain.hpp"
#include "daemon/view/live_view.hpp"

namespace spectrad {

/// All that frames pass through, from the source to the publishers, for one layout. A
/// reconfiguration drains it and builds another. It belongs to the main thread.
class Dataflow {
 public:
  /// The event loop, sockets, metrics and callbacks, which survive a reconfiguration.
  struct Context {
    asio::io_context& io;
    ListenPolicy& policy;
    Metrics& metrics;
    EngineMaker engine_maker;
    /// Called when the source has ended, with its failure or null, or when the engine has failed.
    std::function<void(const std::exception_ptr&)> on_end;
    std::function<void(const std::string& message)> on_publisher_failure;
    std::function<void()> on_drained;
  };

  /// `file` is what open_source_file() returned.
  Dataflow(const Context& context, Settings settings, std::uint32_t generation,
           std::unique_ptr<FrameFeed> file);
  // A lane that waits for a slow client could not be joined, so that wait is ended first.
  ~Dataflow() { publishers_.give_up(); }

  /// See Publishers::open().
  void open_publishers(bool is_first) { publishers_.open(is_first); }
  void start() { source_.start_when_wanted(); }

  const Engine& engine() const { return *resources_.engine; }
  /// There are no routes if `http` is off.
  HttpServer::Routes view_routes() { return view_ ? view_->routes() : HttpServer::Routes(); }
  /// Describes a part that hangs, if there is one. Health does not depend on an optional recording,
  /// whereas a reconfiguration does.
  std::optional<std::string> find_hang(bool even_if_optional);

  /// Returns prepare_tables() for this engine. Any thread may call it, even once the dataflow is
  /// gone.
  auto table_maker() const {
    return [engine = resources_.engine, layout = resources_.layout](const Tuning& tuning) {
      return prepare_tables(*engine, layout, tuning);
    };
  }
  void retune(const Settings& settings, std::shared_ptr<const Tables> tables,
              std::uint32_t generation, Processor::From from) {
    processor_.retune(settings, std::move(tables), generation, from);
  }
  BackgroundCapture& capture() { return capture_; }

  /// See SourceRunner::when_caught_up().
  void when_caught_up(std::function<void()> action) { source_.when_caught_up(std::move(action)); }
  /// Starts or stops a recording, behind the frames that senders have already sent.
  void record(const std::string& publisher, RecordCommand command);
  /// Throws an Error if memory would be too short for `next` even after this dataflow's is freed.
  void check_room_for(const Settings& next) const;

  /// See Drain::begin().
  void drain(Deadline deadline) { drain_.begin(deadline); }

 private:
  void add_hang_checks();
  void deliver(const ProcessedFrame& frame);
  void report_end(const std::exception_ptr& failure);

  // The order matters: each part may use those above it, and is destroyed before them.
  const Context& context_;
  // These are the settings at construction; live changes do not update them.
  const Settings settings_;
  HandlerGuard guard_;
  Resources resources_;
  Watchdog watchdog_;
  Publishers publishers_;
  std::optional<Tap> tap_;
  std::optional<LiveView> view_;
  BackgroundCapture capture_;
  Processor processor_;
  Intake intake_;
  SourceRunner source_;
  Drain drain_;
};

}  // namespace spectrad
