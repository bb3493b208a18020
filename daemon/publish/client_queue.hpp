#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <optional>

#include "config/settings.hpp"
#include "daemon/core/slot_pool.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// What one client is sent of a frame.
struct Parcel {
  FrameHeader header;
  Lease payload;
};

/// The frames that wait for one client, and that client's share of the books. Any thread may use
/// it.
class Mailbox {
 public:
  /// It counts itself among `clients`.
  Mailbox(const PublisherSettings& settings, PublisherMetrics& books, Counter& clients);
  ~Mailbox() { close(); }

  /// With a full queue this drops the oldest frame or blocks, as `on_full` says.
  void put(const Parcel& parcel);
  /// The oldest frame, with its count of those dropped before it.
  std::optional<Parcel> take();
  bool empty() const;

  /// Takes no more frames.
  void seal();
  /// True once it is sealed and empty.
  bool exhausted() const;
  /// Seals it, abandons what waits, and takes the client out of the count.
  void close();

  /// A TCP client that has closed looks just like one that only shut its sending side, until a
  /// frame is written to it. It is most likely gone, so it is not counted until the next take().
  void doubt();
  /// Seals it if it is in doubt and empty, and says whether it did.
  bool seal_if_in_doubt();

 private:
  void set_counted(bool counted);

  const OnFull on_full_;
  PublisherMetrics& books_;
  Counter& clients_;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  boost::circular_buffer<Parcel> queue_;
  std::uint32_t dropped_since_last_ = 0;
  bool sealed_ = false;
  bool counted_ = false;
};

}  // namespace spectrad
