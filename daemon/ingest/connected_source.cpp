// The source for TCP, Unix sockets and shm:. Senders connect, and are served one at a time.
#include <spdlog/spdlog.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <list>

#include "common/base/busy_timer.hpp"
#include "daemon/core/listener.hpp"
#include "daemon/ingest/dialer.hpp"
#include "daemon/ingest/session.hpp"
#include "daemon/ingest/source_kinds.hpp"
#include "daemon/ingest/source_thread.hpp"

namespace spectrad {
namespace {

constexpr std::size_t kMaxAccepted = 16;  // Any more wait in the kernel's backlog.
constexpr std::chrono::seconds kSenderDeadAfter{5};
constexpr std::chrono::milliseconds kStallPollInterval{100};
constexpr std::chrono::milliseconds kTimeToWindUp{100};

/// A frame on a socket comes in many pieces, and brief spins between them would add up.
Waiting source_waiting(const Settings& settings) {
  const Waiting waiting = waiting_on_these_cores(settings.engine.waiting);
  return waiting == Waiting::spin || settings.source.url.shares_pool() ? waiting : Waiting::sleep;
}

/// A port probe does that. One that has sent frames and left still gets its turn.
bool has_left_empty_handed(Socket& socket) {
  char byte = 0;
  const ssize_t count = ::recv(socket.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT);
  return count == 0 || (count < 0 && errno != EAGAIN);
}

class ConnectedSource final : public Source {
 public:
  ConnectedSource(const Settings& settings, SessionMaker make_session, ListenPolicy& policy,
                  Intake& intake, Ended ended)
      : settings_(settings.source),
        make_session_(make_session),
        extents_(settings.layout.frame.extents()),
        waiting_(source_waiting(settings)),
        intake_(intake),
        slot_freed_(io_, ::dup(intake.slot_freed().fd())),
        stall_check_(io_),
        renewal_(io_),
        last_call_(io_),
        thread_(std::move(ended)) {
    if (settings_.connect) {
      connector_ = std::make_unique<Dialer>(io_, settings_.url, settings_.greeting);
    } else {
      connector_ = std::make_unique<Listener>(io_, policy, settings_.url, "source.url");
    }
  }

  ~ConnectedSource() override {
    asio::post(io_, [this] { wind_up(); });
  }

  void start() override {
    accept_next();
    watch_for_slots();
    thread_.start([this] {
      while (io_.run_one() > 0) {
        while (session_ && spin_until(waiting_, [&] { return io_.poll_one() > 0; })) {
        }
      }
    });
  }

  Seconds unresponsive_for() override {
    if (!busy_timer_.busy()) {
      busy_timer_.begin();
      asio::post(io_, [this] { busy_timer_.end(); });
    }
    return busy_timer_.busy_for();
  }

 private:
  struct Sender {
    std::string name;
    Socket socket;
  };

  /// Takes what each sender has already sent, and makes its later frames fail on its own side.
  void wind_up() {
    is_stopping_ = true;
    if (session_) session_->stop_reading();
    last_call_.expires_after(kTimeToWindUp);
    last_call_.async_wait([this](ErrorCode) { io_.stop(); });
    // This is posted, since a sender may have been accepted whose handler has yet to run.
    asio::post(io_, [this] { stop_if_wound_up(); });
  }

  void stop_if_wound_up() {
    if (is_stopping_ && senders_.empty()) io_.stop();
  }

  void accept_next() {
    if (is_stopping_ || accepting_) return;
    if (senders_.size() >= (settings_.connect ? 1 : kMaxAccepted)) return;
    accepting_ = true;
    connector_->next([this](Socket socket) {
      accepting_ = false;
      set_tcp_options(socket, kSenderDeadAfter);
      senders_.push_back({describe_peer(socket), std::move(socket)});
      if (senders_.size() == 1) {
        start_session();
      } else {
        spdlog::warn("source: sender {} waits its turn behind {}", senders_.back().name,
                     senders_.front().name);
        watch_for_stall();
      }
      accept_next();
    });
  }

  void start_session() {
    if (must_renew_memory_) return renew_memory();
    Sender& sender = senders_.front();
    spdlog::info("source: sender {} connected", sender.name);
    intake_.begin_stream();
    const auto done = [this](const Session::Outcome& outcome) { end_session(outcome); };
    session_ = make_session_(std::move(sender.socket), settings_.framing, extents_, intake_, done);
    if (is_stopping_) session_->stop_reading();
    session_->resume();
  }

  /// The pause keeps a sender that is refused again and again from costing much.
  void renew_memory() {
    renewal_.expires_after(kStallPollInterval);
    renewal_.async_wait([this](ErrorCode) {
      try {
        must_renew_memory_ = !intake_.try_to_renew_memory();
        if (!must_renew_memory_) {
          spdlog::warn(
              "source: the pool has new memory, so shm: clients of spectra must reconnect");
        }
      } catch (const Error& error) {
        spdlog::error("source: no sender can have its turn: {}", error.what());
      }
      start_session();
    });
  }

  void end_session(const Session::Outcome& outcome) {
    if (outcome.loss) intake_.drop(*outcome.loss);
    if (!is_stopping_) {
      spdlog::log(outcome.loss ? spdlog::level::warn : spdlog::level::info, "source: sender {} {}",
                  senders_.front().name, outcome.description);
    }
    must_renew_memory_ = outcome.may_still_write;
    session_.reset();
    intake_.set_paused(false);
    senders_.pop_front();
    if (!senders_.empty()) start_session();
    accept_next();
    stop_if_wound_up();
  }

  void watch_for_slots() {
    slot_freed_.async_wait(asio::posix::descriptor_base::wait_read, [this](ErrorCode) {
      intake_.slot_freed().clear();
      if (session_) session_->resume();
      watch_for_slots();
    });
  }

  /// A sender may pause for as long as it likes, unless another waits.
  void watch_for_stall() {
    if (senders_.size() < 2) return;
    stall_check_.expires_after(kStallPollInterval);
    stall_check_.async_wait([this](ErrorCode cancelled) {
      if (cancelled || senders_.size() < 2) return;
      senders_.remove_if([&](Sender& sender) {
        return &sender != &senders_.front() && has_left_empty_handed(sender.socket);
      });
      accept_next();
      if (session_ && senders_.size() > 1) {
        const Seconds limit =
            session_->is_in_frame() ? settings_.stall_timeout : settings_.idle_timeout;
        if (limit.count() > 0 && session_->silent_for() > limit) session_->abort();
      }
      watch_for_stall();
    });
  }

  const SourceSettings settings_;
  const SessionMaker make_session_;
  const Extents extents_;
  const Waiting waiting_;
  Intake& intake_;
  asio::io_context io_;
  BusyTimer busy_timer_;

  // Only the source's thread touches these.
  std::unique_ptr<Connector> connector_;
  bool accepting_ = false;
  std::list<Sender> senders_;
  std::shared_ptr<Session> session_;  // It serves the first of senders_.
  asio::posix::stream_descriptor slot_freed_;
  asio::steady_timer stall_check_;
  asio::steady_timer renewal_;
  asio::steady_timer last_call_;
  bool must_renew_memory_ = false;  // A sender that was closed has it mapped.
  bool is_stopping_ = false;

  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_connected_source(const Settings& settings, SessionMaker make_session,
                                              ListenPolicy& policy, Intake& intake,
                                              Source::Ended ended) {
  return std::make_unique<ConnectedSource>(settings, make_session, policy, intake,
                                           std::move(ended));
}

}  // namespace spectrad
