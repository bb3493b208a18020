#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <functional>
#include <optional>
#include <thread>

#include "config/settings.hpp"
#include "daemon/monitor/metrics.hpp"
#include "daemon/slot_pool.hpp"
#include "io/frame_writer.hpp"

namespace spectrad {

/// What one client is sent of a frame.
struct Parcel {
  FrameHeader header;
  Lease payload;
};

/// One client or file: a bounded queue, and a thread that writes it out. With a thread each,
/// clients are served in parallel and none can hold another up.
class Outlet {
 public:
  /// What a publisher's outlets have in common.
  struct Context {
    PublisherSettings settings;
    PublisherMetrics& books;
    Latencies& latencies;
    const Wakeup& give_up;  ///< Once raised, no write waits for a reader.
  };

  /// Called on the outlet's thread as its last act: with what broke, or with nothing.
  using Closed = std::function<void(const std::optional<std::string>& failure)>;

  Outlet(const Context& context, std::unique_ptr<FrameWriter> writer, Closed closed);
  ~Outlet();

  /// With a full queue this drops the oldest frame or blocks, as `on_full` says.
  void offer(const Parcel& parcel);

  /// Takes no more frames, and closes when the queue is written.
  void finish();

  /// True once it holds no frame and never will.
  bool closed() const;

  /// A TCP client that has closed looks just like one that only shut its sending side, until a
  /// frame is written to it. This closes the outlet if it is in that doubt.
  bool close_if_in_doubt();

 private:
  enum class State { open, finishing, closed };

  void run();
  std::optional<Parcel> next();
  void linger();
  void discard_input();
  void set_in_doubt(bool in_doubt);

  const Context& context_;
  const Closed on_closed_;
  Wakeup changed_;
  // Only the outlet's thread touches these.
  std::unique_ptr<FrameWriter> writer_;
  bool client_may_speak_ = true;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  // Guarded by mutex_.
  boost::circular_buffer<Parcel> queue_;
  std::uint32_t dropped_since_last_ = 0;
  State state_ = State::open;
  bool in_doubt_ = false;

  std::thread thread_;
};

}  // namespace spectrad
