#include "daemon/control/commands.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/post.hpp>

#include "common/base/errors.hpp"
#include "common/base/json_text.hpp"
#include "config/settings/changes.hpp"
#include "daemon/control/state_file.hpp"
#include "daemon/monitor/status.hpp"
#include "daemon/monitor/systemd.hpp"

namespace spectrad {

SourceFiles open_source_files(const Settings& old, const Settings& next) {
  if (old.source.url.is_file() && !old.source.loop) {
    throw bad_settings("source.url is a file that plays once, and it would lose its place");
  }
  std::packaged_task<std::unique_ptr<FileFeed>()> open_old(
      [&] { return open_source_file_quietly(old); });
  SourceFiles files{open_source_file(next), open_old.get_future()};
  open_old();
  return files;
}

constexpr const char* kStopping = "the daemon is stopping";
constexpr std::size_t kMaxWaiting = 128;
// The limit is shorter than a client's default timeout, so that the first caller hears the reason.
constexpr Seconds kLongestBlockedRead{20};
// A hand that has changed nothing for so long is at rest.
constexpr Seconds kRest{1};

Commands::Commands(asio::io_context& io, Host& host, config::LiveSettings live, Metrics& metrics)
    : io_(io), host_(host), live_(std::move(live)), metrics_(metrics), rest_(io), task_(io) {
  metrics_.generation = 1;
  metrics_.slow_frames.set_rule(settings().slow_frame);
}

void Commands::use(const config::LiveSettings& live) {
  live_ = live;
  metrics_.slow_frames.set_rule(settings().slow_frame);
  spdlog::set_level(settings().log);
}

void Commands::handle(const ControlRequest& request, const CallerPtr& caller) {
  switch (request.command) {
    case ControlCommand::status: return caller->answer(status());
    case ControlCommand::capture_background:
      return when_free({caller, false, [=] { capture_background(request.frames, caller); }});
    case ControlCommand::record:
      return when_free({caller, false, [=] { record(request, caller); }});
    case ControlCommand::reload:
      return change({caller, "reload", "reloaded", true}, [=](const config::LiveSettings& live) {
        return live.reloaded(request.set, request.forget);
      });
    case ControlCommand::set:
      return change({caller, "set", "tuned", false},
                    [=](const config::LiveSettings& live) { return live.tuned(request.set); });
    case ControlCommand::reconfigure:
      return change({caller, "reconfigure", "tuned", false}, [=](const config::LiveSettings& live) {
        return live.reconfigured(request.set);
      });
  }
}

void Commands::undo(const std::string& key, const CallerPtr& caller) {
  change({caller, "undo", "tuned", false},
         [key](const config::LiveSettings& live) { return live.without(key); });
}

void Commands::when_free(PendingCommand pending) {
  if (closed_ || !(pending.changes_settings ? change_.has_value() : is_rebuilding_))
    return pending.run();
  // Only signals share a caller, and one more reload serves all the signals that came meanwhile.
  if (std::any_of(waiting_.begin(), waiting_.end(),
                  [&](const PendingCommand& other) { return other.caller == pending.caller; })) {
    return;
  }
  if (waiting_.size() < kMaxWaiting) return waiting_.push_back(std::move(pending));
  refuse("too many requests wait for an earlier change; does a file block?", pending.caller,
         "a request");
}

void Commands::handle_waiting() {
  for (PendingCommand& pending : std::exchange(waiting_, {})) when_free(std::move(pending));
}

void Commands::close() {
  closed_ = true;
  end_capture(kStopping);
  handle_waiting();
}

void Commands::finish() try {
  if (!last_logged_) return;
  log_changes("tuned");
  if (is_unsaved_) save_state(settings().state, live_.values());
} catch (const Error& error) {
  spdlog::warn("state: {}", error.what());
}

void Commands::change(const Change& change, const Derive& derive) {
  when_free({change.caller, true, [this, change, derive] { prepare(change, derive); }});
}

void Commands::prepare(const Change& change, const Derive& derive) {
  if (closed_) return refuse_change(kStopping, change.caller, change.command);
  change_ = change;
  if (change.is_reload) systemd::reloading();
  struct Prepared {
    config::LiveSettings live;
    SourceFiles files;
  };
  const auto next = std::make_shared<Prepared>(Prepared{live_, {}});
  task_.run(
      [next, derive] {
        const config::LiveSettings old = std::exchange(next->live, derive(next->live));
        if (!next->live.needs_rebuild()) return;
        next->files = open_source_files(old.settings(), next->live.settings());
      },
      then([this, next] {
        next->live.needs_rebuild() ? rebuild(next->live, std::move(next->files))
                                   : retune(next->live);
      }),
      kLongestBlockedRead);
}

BackgroundTask::Done Commands::then(std::function<void()> step) {
  return [this, step = std::move(step)](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
      if (closed_) throw unavailable(kStopping);
      step();
    } catch (const std::exception& error) {
      fail_change(error.what());
    }
  };
}

/// The engine may have to compile, and the old generation runs meanwhile.
void Commands::retune(const config::LiveSettings& next) {
  if (change_->is_reload && settings().engine.backend != Backend::cpu) {
    systemd::ask_for_time_to_compile();
  }
  const auto tables = std::make_shared<std::shared_ptr<const Tables>>();
  task_.run([tables, make_tables = host_.dataflow().table_maker(),
             tuning = next.settings().tuning] { *tables = make_tables(tuning); },
            then([this, next, tables] {
              using From = Processor::From;
              const From from =
                  change_->caller->tunes_by_hand() ? From::next_place : From::next_frame;
              host_.dataflow().retune(next.settings(), *tables, metrics_.generation + 1, from);
              adopt(next, change_->outcome);
            }));
}

void Commands::rebuild(const config::LiveSettings& next, SourceFiles files) {
  host_.rebuild(next.settings(), std::move(files), [this, next](const std::string& error) {
    is_rebuilding_ = false;
    error.empty() ? adopt(next, "reconfigured") : fail_change(error);
  });
  is_rebuilding_ = true;
  end_capture("the daemon is being reconfigured");
}

void Commands::adopt(const config::LiveSettings& next, const char* outcome) {
  if (!last_logged_) last_logged_ = settings();
  is_unsaved_ = !settings().state.empty() && (is_unsaved_ || !(next.values() == live_.values()));
  use(next);
  ++metrics_.generation;
  ControlReply accepted = reply();
  accepted.warnings = settings().warnings;
  if (!change_->caller->tunes_by_hand()) return log_and_save(accepted, outcome);
  wait_for_rest();
  confirm_change(accepted);
}

/// Saving takes its turn among the changes, since they share the task.
void Commands::wait_for_rest() {
  rest_.expires_at(after(kRest));
  rest_.async_wait([this](ErrorCode cancelled) {
    if (cancelled) return;
    const auto nobody = std::make_shared<Caller>();
    when_free({nobody, true, [this, nobody] {
                 if (closed_ || !last_logged_) return;
                 change_ = {nobody, "set", "tuned", false};
                 log_and_save(reply(), "tuned");
               }});
  });
}

void Commands::log_changes(const char* outcome) {
  const std::string changes =
      config::describe_changes(*std::exchange(last_logged_, std::nullopt), settings());
  log_warnings(settings());
  spdlog::info("settings {}: generation {}; {}", outcome, metrics_.generation.load(),
               changes.empty() ? "no key changed" : "changed " + changes);
}

/// The state is saved before the answer, so a caller that has its answer can rely on it.
void Commands::log_and_save(const ControlReply& accepted, const char* outcome) {
  log_changes(outcome);
  if (!is_unsaved_) return confirm_change(accepted);
  task_.run([path = settings().state, values = live_.values()] { save_state(path, values); },
            [this, accepted](const std::exception_ptr& failure) { on_saved(accepted, failure); });
}

void Commands::on_saved(ControlReply accepted, const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
    is_unsaved_ = false;
  } catch (const std::exception& error) {
    spdlog::warn("{}", accepted.warnings.emplace_back(fmt::format(
                           "state: {}; this change will not outlast a restart", error.what())));
  }
  confirm_change(accepted);
}

void Commands::confirm_change(const ControlReply& accepted) {
  end_change().caller->answer(accepted);
  handle_waiting();
}

void Commands::fail_change(const std::string& why) {
  const Change ended = end_change();
  refuse_change(why, ended.caller, ended.command);
  handle_waiting();
}

Commands::Change Commands::end_change() {
  Change ended = *std::exchange(change_, std::nullopt);
  if (ended.is_reload && !closed_) systemd::ready();
  return ended;
}

void Commands::capture_background(int frames, const CallerPtr& caller) {
  if (closed_) return refuse(kStopping, caller, "capture_background");
  if (capturer_ && !capturer_->is_gone()) {
    return refuse("another capture is under way", caller, "capture_background");
  }
  capturer_ = caller;
  host_.dataflow().capture().cancel();
  // Frames that were sent before the command may still show the sample.
  host_.dataflow().when_caught_up([this, frames, number = ++captures_] {
    if (number == captures_ && capturer_) begin_capture(frames, number);
  });
}

void Commands::begin_capture(int frames, std::uint64_t number) {
  spdlog::info("capturing a background from the next {} frames", frames);
  host_.dataflow().capture().begin(frames, [this, number](const config::MeanLine& mean) {
    if (number != captures_ || !capturer_) return;
    // By now the sample may well be back in view.
    if (capturer_->is_gone()) return end_capture("its caller stopped waiting");
    change({std::exchange(capturer_, nullptr), "capture_background", "tuned", false},
           [mean, frame = config::describe_samples(settings())](const config::LiveSettings& live) {
             // A reconfiguration may have been under way.
             if (config::describe_samples(live.settings()) != frame) {
               throw unavailable("the daemon was reconfigured meanwhile");
             }
             return live.with_background(mean.curve("a captured frame"));
           });
  });
}

void Commands::end_capture(const std::string& why) {
  if (!capturer_) return;
  host_.dataflow().capture().cancel();
  refuse(why, std::exchange(capturer_, nullptr), "capture_background");
}

void Commands::record(const ControlRequest& request, const CallerPtr& caller) try {
  if (closed_) throw unavailable(kStopping);
  const auto answer = [this, caller](const RecordCommand::Outcome& outcome) {
    asio::post(io_, [this, caller, outcome] {
      if (!outcome.error.empty()) spdlog::error("record refused: {}", outcome.error);
      ControlReply answered = reply(outcome.error);
      answered.path = outcome.path;
      answered.warnings = outcome.warnings;
      caller->answer(answered);
    });
  };
  host_.dataflow().record(request.publisher, {request.on, answer, request.volumes});
} catch (const Error& error) {
  refuse(error.what(), caller, "record");
}

void Commands::refuse_change(const std::string& why, const CallerPtr& caller, const char* what) {
  ++metrics_.reloads_refused;
  refuse(why, caller, what);
}

void Commands::refuse(const std::string& why, const CallerPtr& caller, const char* what) {
  // A hand may drag through many values that are refused, and its page shows each reason.
  spdlog::log(caller->tunes_by_hand() ? spdlog::level::debug : spdlog::level::err,
              "{} refused, and nothing changed: {}", what, why);
  caller->answer(reply(why));
}

ControlReply Commands::reply(const std::string& error) const {
  return {static_cast<std::uint32_t>(metrics_.generation), error, live_.values().overrides};
}

ControlReply Commands::status() {
  nlohmann::json json = describe_status(settings(), host_.dataflow().engine(), metrics_);
  json["capturing"] = capturer_ && !capturer_->is_gone() && host_.dataflow().capture().is_running();
  if (const std::string view = host_.view_address(); !view.empty()) json["view"] = view;
  ControlReply answer = reply();
  answer.status = json_text(json);
  return answer;
}

}  // namespace spectrad
