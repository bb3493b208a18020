#pragma once

#include <deque>
#include <future>

#include "common/transport/control.hpp"
#include "config/settings/live_settings.hpp"
#include "config/settings/named_files.hpp"
#include "daemon/control/background_task.hpp"
#include "daemon/dataflow/dataflow.hpp"

namespace spectrad {

/// The sender of a request, who waits for its answer. The base class stands for SIGHUP, which gets
/// no answer.
class Caller {
 public:
  virtual ~Caller() = default;

  /// Gives the answer. Call this once, on the main thread.
  virtual void answer(const ControlReply& /*reply*/) {}
  /// Whether the caller has stopped waiting.
  virtual bool is_gone() { return false; }
  /// A hand on a slider makes many changes. Each waits for the scan's next place, so that none is
  /// lost, and they are logged and saved together once the hand rests.
  virtual bool tunes_by_hand() const { return false; }
};

/// The source's file as a reconfiguration needs it. Both are null if the source is no file.
struct SourceFiles {
  std::unique_ptr<FileFeed> next;
  /// The file for the old settings, in case the new ones fail. An Error in opening it matters only
  /// then.
  std::future<std::unique_ptr<FileFeed>> fallback;
};

/// Opens the files, which may block, so do not call this on the main thread. Throws an Error if the
/// file cannot serve `next`.
SourceFiles open_source_files(const Settings& old, const Settings& next);

/// Carries out the requests of the control socket and the page, each wholly or not at all, and owns
/// the settings in effect. It belongs to the main thread, and has a BackgroundTask read and write
/// the files, and compile.
class Commands {
 public:
  /// The part of the service that commands act on.
  class Host {
   public:
    /// Called with an error, or with an empty text on success. After an error the old settings run
    /// again.
    using Rebuilt = std::function<void(const std::string& error)>;

    virtual ~Host() = default;
    virtual Dataflow& dataflow() = 0;
    /// The live view's address with its token, or an empty text if there is no live view.
    virtual std::string view_address() const = 0;
    /// Drains the dataflow and builds another. If it throws, nothing has been disturbed.
    virtual void rebuild(const Settings& next, SourceFiles files, Rebuilt done) = 0;
  };

  using CallerPtr = std::shared_ptr<Caller>;

  Commands(asio::io_context& io, Host& host, config::LiveSettings live, Metrics& metrics);

  const config::LiveSettings& live() const { return live_; }
  const Settings& settings() const { return live_.settings(); }

  /// Records `live` as the settings in effect.
  void use(const config::LiveSettings& live);

  /// Changes of the settings take turns. During a reconfiguration, all but `status` wait.
  void handle(const ControlRequest& request, const CallerPtr& caller);
  /// Gives a live key the value of the settings file and the command line again.
  void undo(const std::string& key, const CallerPtr& caller);
  /// Refuses a request that would have changed the settings, or that made no sense.
  void refuse_change(const std::string& why, const CallerPtr& caller, const char* what = "reload");

  /// Refuses every later change, so that systemd never gets READY after STOPPING.
  void close();
  /// Logs and saves the last changes by hand. It waits for the disk, so call it after the loop.
  void finish();

 private:
  struct PendingCommand {
    CallerPtr caller;
    bool changes_settings;
    std::function<void()> run;
  };

  struct Change {
    CallerPtr caller;
    const char* command;  ///< `command` and `outcome` are words for the log.
    const char* outcome;
    bool is_reload;
  };
  using Derive = std::function<config::LiveSettings(const config::LiveSettings&)>;

  void when_free(PendingCommand pending);
  // A change passes through these functions in order.
  void change(const Change& change, const Derive& derive);
  void prepare(const Change& change, const Derive& derive);
  void retune(const config::LiveSettings& next);
  void rebuild(const config::LiveSettings& next, SourceFiles files);  // Instead of retune().
  void adopt(const config::LiveSettings& next, const char* outcome);
  void log_and_save(const ControlReply& accepted, const char* outcome);
  void on_saved(ControlReply accepted, const std::exception_ptr& failure);
  void confirm_change(const ControlReply& accepted);
  void fail_change(const std::string& why);
  Change end_change();
  void log_changes(const char* outcome);
  void wait_for_rest();
  /// Returns what goes on to `step` after a task, or fails the change.
  BackgroundTask::Done then(std::function<void()> step);

  void capture_background(int frames, const CallerPtr& caller);
  void begin_capture(int frames, std::uint64_t number);
  void end_capture(const std::string& why);
  void record(const ControlRequest& request, const CallerPtr& caller);
  void handle_waiting();
  void refuse(const std::string& why, const CallerPtr& caller, const char* what);
  ControlReply reply(const std::string& error = "") const;
  ControlReply status();

  asio::io_context& io_;
  Host& host_;
  config::LiveSettings live_;
  Metrics& metrics_;
  CallerPtr capturer_;  // The caller who waits for a background, or null.
  std::uint64_t captures_ = 0;
  std::optional<Change> change_;  // The change that is under way.
  std::deque<PendingCommand> waiting_;
  std::optional<Settings> last_logged_;  // It is empty unless the log lacks a change.
  asio::steady_timer rest_;
  bool is_rebuilding_ = false;
  bool is_unsaved_ = false;  // The state file lacks the latest change.
  bool closed_ = false;
  BackgroundTask task_;
};

}  // namespace spectrad
