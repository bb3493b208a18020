#pragma once

#include <functional>
#include <optional>

#include "common/transport/sequence.hpp"
#include "daemon/dataflow/frame.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// The pipeline's entrance for every source. It lends input slots, stamps and numbers frames, and
/// counts what is received and dropped. It belongs to the source's thread.
class Intake {
 public:
  using Submit = std::function<void(Frame)>;

  /// A sender that names another format than `format` is refused; see check_format().
  Intake(SlotPool& pool, Submit submit, Metrics& metrics,
         SampleFormat format = SampleFormat::unknown);

  const SlotPool& pool() const { return pool_; }
  SampleFormat format() const { return format_; }

  /// Returns null if every slot is in use.
  Lease try_slot() { return pool_.try_acquire(); }
  /// Waits for a free slot. Returns null once `stop` is raised.
  Lease wait_for_slot(const Wakeup& stop);
  const Wakeup& slot_freed() const { return pool_.freed(); }

  /// See SlotPool::renew_memory(). Returns false while the engine still has a frame.
  bool try_to_renew_memory();

  /// Records whether the source is waiting for a free slot.
  void set_paused(bool paused) { metrics_.source_paused.set_running(paused); }
  /// Any thread may ask whether the source is paused.
  bool is_paused() const { return metrics_.source_paused.is_running(); }

  /// Gives the frames that follow a new stream_id, because they come from another sender.
  void begin_stream();

  /// Throws an Error if the header names another format than the frames are decoded in.
  void check_format(const FrameHeader& sent) const;

  /// Returns a frame's number, counted on through the wraps of its sender's counter, and counts the
  /// numbers that the sender skipped as missing. The frames must arrive in order.
  std::uint64_t follow(std::uint64_t sequence);

  /// Numbers the frames of a framing that has no sequence. They count from 0, across senders.
  std::uint64_t next_sequence() const { return metrics_.received; }

  /// Passes a whole frame on, with the sequence, source_ns and tag of `sent`. `number` gives its
  /// place in a scan, and by default is its sequence.
  void deliver(Lease slot, const FrameHeader& sent, std::uint64_t first_byte_ns,
               std::optional<std::uint64_t> number = std::nullopt);

  /// Passes on a frame that its sender wrote into a slot lent at `granted_ns`. The frame keeps the
  /// sender's numbers, and the sender's time stamps if they are plausible.
  void deliver_committed(Lease slot, const FrameHeader& sent, std::uint64_t granted_ns);

  void count_discarded(std::uint64_t datagrams) { metrics_.datagrams_discarded += datagrams; }
  void count_passed_over() { ++metrics_.datagrams_passed_over; }
  void drop(Drop reason, std::uint64_t frames = 1) { metrics_.dropped(reason) += frames; }

 private:
  Frame admit(Lease slot, const FrameHeader& sent, std::uint64_t noticed_ns);

  SlotPool& pool_;
  const Submit submit_;
  Metrics& metrics_;
  std::uint64_t stream_id_;
  SequenceUnwrapper counter_;  // Each stream starts a new counter.
  SampleFormat format_;
};

}  // namespace spectrad
