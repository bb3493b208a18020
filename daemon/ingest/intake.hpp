#pragma once

#include <optional>

#include "daemon/processor.hpp"

namespace spectrad {

/// The way in, whatever the source: it lends slots, stamps and numbers frames, and keeps the books.
/// It belongs to the source's thread.
class Intake {
 public:
  Intake(SlotPool& pool, Processor& processor, Metrics& metrics);

  /// Null if the ring is full. The source then counts as paused until it gets one.
  Lease try_slot();
  const Wakeup& slot_freed() const { return pool_.freed(); }

  /// The frames that follow come from another sender.
  void begin_stream();

  /// Passes a whole frame on. `sent` is the sender's header; with none, frames are counted.
  void deliver(Lease slot, const FrameHeader* sent, std::uint64_t first_byte_ns);

  void drop(Drop reason) { ++metrics_.dropped(reason); }

 private:
  SlotPool& pool_;
  Processor& processor_;
  Metrics& metrics_;
  std::uint64_t stream_id_;
  std::optional<std::uint64_t> last_sequence_;  // in this stream
};

}  // namespace spectrad
