#pragma once

#include <array>
#include <cstdint>

#include "common/wire/datagram.hpp"
#include "daemon/ingest/byte_ranges.hpp"
#include "daemon/ingest/intake.hpp"

namespace spectrad {

/// The frames of one run of sequence numbers on UDP, in a window that follows the sender.
/// Each frame in it is delivered once or counted once.
class SequenceWindow {
 public:
  struct Frame {
    enum class State { unseen, open, closed };

    State state = State::unseen;
    FrameHeader header;  ///< Its sequence and the sender's stamps.
    Lease slot;
    ByteRanges received;
    std::uint64_t first_byte_ns = 0;
    bool stamps_agree = true;  ///< Among its pieces.
  };

  /// How far from the sender's latest a frame's number may be.
  static constexpr std::int64_t kMaxDistance = 15;

  explicit SequenceWindow(Intake& intake) : intake_(intake) {}

  bool active() const { return active_; }
  void begin(std::uint64_t sequence, std::uint64_t now_ns);
  /// Counts what is unfinished or missing, and forgets everything.
  void end();

  /// Whether a piece is near enough, and does not bear other stamps than its frame.
  bool accepts(const DatagramHeader& piece) const;
  /// By how much a number is past the sender's latest. Numbers may wrap.
  std::int64_t distance_ahead(std::uint64_t sequence) const {
    return std::max(static_cast<std::int64_t>(sequence - latest_), -INT64_MAX);
  }
  std::uint64_t first() const { return first_; }
  /// Whether it has made a frame whole right after another, which no stray or late piece can fake.
  bool confirmed() const { return confirmed_; }
  std::uint64_t last_activity_ns() const { return last_activity_ns_; }

  /// The frame of a claimed piece, opened if it is new. It may then lack a slot.
  Frame& frame_of(const DatagramHeader& piece, std::uint64_t now_ns);
  /// The open frame that began first, leaving out `sequence` and its neighbours.
  Frame* oldest_open_apart_from(std::uint64_t sequence);

  /// Takes a whole frame's slot out.
  Lease complete(Frame& frame);
  void drop(Frame& frame, Drop reason);
  void expire_opened_before(std::uint64_t ns);

 private:
  static constexpr std::size_t kFrames = 2 * (kMaxDistance + 1);

  Frame& at(std::uint64_t sequence) { return frames_[sequence % kFrames]; }
  void advance_to(std::uint64_t sequence);
  void evict(std::uint64_t sequence);

  Intake& intake_;
  bool active_ = false;
  bool confirmed_ = false;
  bool stamps_identify_frames_ = false;  // not if this sender stamps each datagram anew
  std::uint64_t first_ = 0;
  std::uint64_t latest_ = 0;
  std::uint64_t last_activity_ns_ = 0;
  std::array<Frame, kFrames> frames_;
};

}  // namespace spectrad
