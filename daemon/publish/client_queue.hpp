#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <optional>

#include "config/settings.hpp"
#include "daemon/core/slot_pool.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// What one client is sent of a frame.
struct OutgoingFrame {
  FrameHeader header;
  Lease payload;
};

/// The frames that wait for one client, and that client's share of the books. Any thread may use
/// it.
class ClientQueue {
 public:
  /// It counts itself among `clients`.
  ClientQueue(const PublisherSettings& settings, PublisherMetrics& metrics, Counter& clients);
  ~ClientQueue() { close(); }

  /// With a full queue this drops the oldest frame or blocks, as `on_full` says.
  void push(const OutgoingFrame& outgoing);
  /// The oldest frame, with its count of those dropped before it.
  std::optional<OutgoingFrame> pop();
  bool empty() const;

  /// Takes no more frames.
  void seal();
  /// True once it is sealed and empty.
  bool drained() const;
  /// Seals it, abandons what waits, and takes the client out of the count.
  void close();

  /// A TCP client that has closed looks just like one that only shut its sending side, until a
  /// frame is written to it. It is most likely gone, so it is not counted until the next pop().
  void mark_half_closed();
  /// Seals it if it is in doubt and empty, and says whether it did.
  bool seal_if_half_closed();

 private:
  void set_counted(bool counted);

  const OnFull on_full_;
  PublisherMetrics& metrics_;
  Counter& clients_;

  mutable std::mutex mutex_;
  std::condition_variable not_full_;
  boost::circular_buffer<OutgoingFrame> frames_;
  std::uint32_t dropped_since_last_ = 0;
  bool sealed_ = false;
  bool counted_ = false;
};

}  // namespace spectrad
