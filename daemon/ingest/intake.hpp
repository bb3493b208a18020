#pragma once

#include <functional>
#include <optional>

#include "daemon/core/frame.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// The way in, whatever the source: it lends slots, stamps and numbers frames, and keeps the books.
/// It belongs to the source's thread.
class Intake {
 public:
  using Submit = std::function<void(Frame)>;

  Intake(SlotPool& pool, Submit submit, Metrics& metrics);

  const SlotPool& pool() const { return pool_; }

  /// Null if the ring is full.
  Lease try_slot() { return pool_.try_acquire(); }
  /// Null once `stop` is raised.
  Lease wait_for_slot(const Wakeup& stop);
  const Wakeup& slot_freed() const { return pool_.freed(); }

  /// Whether the source is held back for want of a slot.
  void set_paused(bool paused) { metrics_.source_paused.set_running(paused); }

  /// The frames that follow come from another sender.
  void begin_stream();

  /// For frames that come in order: counts those that the sender's numbers have skipped.
  void count_gap_before(std::uint64_t sequence);

  /// For a framing that has no numbers: frames are counted from 0, across senders.
  std::uint64_t next_sequence() const { return metrics_.received; }

  /// Passes a whole frame on, with the sequence, source_ns and tag of `sent`.
  void deliver(Lease slot, const FrameHeader& sent, std::uint64_t first_byte_ns);

  void drop(Drop reason, std::uint64_t frames = 1) { metrics_.dropped(reason) += frames; }

 private:
  SlotPool& pool_;
  const Submit submit_;
  Metrics& metrics_;
  std::uint64_t stream_id_;
  std::optional<std::uint64_t> last_sequence_;  // in this stream
};

}  // namespace spectrad
