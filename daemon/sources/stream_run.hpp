#pragma once

#include <boost/circular_buffer.hpp>
#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "common/transport/datagram.hpp"
#include "daemon/sources/intake.hpp"

namespace spectrad {

/// A place in a stream. It holds a 64-bit counter times the size of a piece, and goes on past a
/// wrap.
__extension__ using StreamPosition = __int128;

/// Cuts a stream of bytes, which comes in order but may have gaps, into frames. Each frame from the
/// stream's first byte on is either delivered once or counted as dropped once.
///
/// One datagram, or the end of a wait for one, can bring more frames than the pool has slots. Bytes
/// that find no slot therefore wait a little before their frames are dropped.
class FrameCutter {
 public:
  static constexpr std::size_t kMaxWaiting = 1024;
  static constexpr std::uint64_t kMaxWaitNs = 500'000'000;

  FrameCutter(Intake& intake, std::uint64_t frame_bytes)
      : intake_(intake), frame_bytes_(frame_bytes) {}

  /// The bytes that follow belong to another stream, and may begin anywhere in it.
  void begin_stream() { starts_stream_ = true; }

  void add(StreamPosition position, std::string_view data, std::uint64_t arrived_ns,
           std::uint64_t now_ns);

  /// Drops the frame that the bytes so far leave unfinished, if there is one.
  void drop_unfinished(std::uint64_t now_ns) { add(0, {}, now_ns, now_ns); }

  /// Goes on with the bytes that wait, as far as there are slots or their time is up.
  void resume(std::uint64_t now_ns);
  bool needs_slot() const { return !waiting_.empty(); }

 private:
  struct Span {
    StreamPosition position;
    std::string_view data;  ///< The data is empty for drop_unfinished().
    std::uint64_t arrived_ns;
    bool starts_stream;
  };

  struct WaitingSpan {
    Span span;
    std::string bytes;  ///< The bytes that `span` points to.
    std::uint64_t since_ns;
  };

  /// Returns false if it stopped for want of a slot. `span` is then what remains.
  bool consume(Span& span, bool can_wait);
  void drop_next(Drop reason);
  void deliver_next();

  Intake& intake_;
  const std::uint64_t frame_bytes_;
  bool starts_stream_ = true;
  std::deque<WaitingSpan> waiting_;

  StreamPosition next_frame_ = 0;  // The first frame that is neither delivered nor counted.
  Lease slot_;                     // The slot holds the first `filled_` bytes of `next_frame_`.
  std::uint64_t filled_ = 0;
  std::uint64_t first_byte_ns_ = 0;
};

/// One run of one sender's stream. It unwraps the counter, leaves out doubles, and passes the
/// pieces on in order. Positions here are in the counter's unit, or with no counter in bytes.
class StreamRun {
 public:
  /// How many pieces may overtake one, and for how long, before it counts as lost.
  static constexpr std::size_t kReorderPieces = 256;
  static constexpr std::uint64_t kReorderNs = 250'000'000;

  enum class Verdict {
    fresh,      ///< The piece continues the run.
    stale,      ///< The piece is a duplicate, or came too late.
    unrelated,  ///< A stray, a restart or the end of a long loss. Only what follows can tell.
    conflict,   ///< The run has other bytes in that place, so the sender has begun again.
    restart,    ///< After a pause, the count begins again.
  };

  /// Starts a run whose first piece will be `piece_bytes` at `position`. `origin` is the previous
  /// run's, which holds unless this run's start shows another. A shift by a multiple of
  /// `grain_bytes` does no harm.
  StreamRun(const std::optional<StreamCounter>& counter, std::uint64_t frame_bytes,
            std::uint64_t grain_bytes, FrameCutter& cutter, StreamPosition position,
            std::size_t piece_bytes, std::optional<int> origin);

  Verdict judge(const StreamPiece& piece) const;
  /// Takes a fresh piece.
  void add(const StreamPiece& piece, std::uint64_t arrived_ns, std::uint64_t now_ns);
  /// Goes on at `position`, after a long loss.
  void skip_to(StreamPosition position, std::uint64_t now_ns);

  /// Stops waiting for missing pieces: either for those that are overdue, or for all of them.
  void expire(std::uint64_t now_ns);
  void flush(std::uint64_t now_ns);

  /// Notes that the sender has fallen silent. With no counter, a new frame begins.
  void pause(std::uint64_t now_ns);
  bool paused() const { return paused_; }
  std::uint64_t last_arrival_ns() const { return last_arrival_ns_; }

  /// The position of the stream's first byte, 0 or 1, if the start of a run has shown it.
  std::optional<int> origin() const { return origin_; }

  /// The position with this count that is nearest to the newest piece.
  StreamPosition locate(std::uint64_t count) const;
  bool is_ahead(const StreamPiece& piece) const;
  /// Whether two counts differ, but by no more than reordering explains.
  bool are_neighbours(std::uint64_t one, std::uint64_t other) const;
  /// Whether a count is one of a run's first few.
  bool is_near_start(std::uint64_t count) const { return count <= reach() / 16; }
  /// Whether frames would be wrong if the sender's counter had wrapped once more than is known.
  bool depends_on_wraps(const StreamCounter& sent) const;

 private:
  static constexpr std::size_t kRemembered = 1024;

  struct Seen {
    StreamPosition first;
    StreamPosition end;
    std::size_t hash;
  };

  struct Early {
    std::string data;
    std::uint64_t arrived_ns;
  };

  bool counts_datagrams() const {
    return counter_ && counter_->counts == StreamCounter::Unit::datagrams;
  }
  std::size_t bytes_per_unit() const { return counts_datagrams() ? piece_bytes_ : 1; }
  bool finds_origin() const { return counter_ && counter_->finds_first(); }
  /// How many bytes of the stream lie before a position.
  StreamPosition bytes_before(StreamPosition position) const {
    return (position - origin_.value_or(0)) * bytes_per_unit();
  }
  std::size_t length_of(std::string_view data) const {
    return counts_datagrams() ? 1 : data.size();
  }
  /// How far a piece may be from the newest and still be taken for reordered.
  std::uint64_t reach() const;
  bool has_right_size(const StreamPiece& piece, StreamPosition position) const;
  void pass_on(StreamPosition position, std::string_view data, std::uint64_t arrived_ns,
               std::uint64_t now_ns);
  /// Logs which position is taken for the origin, now that no piece before `start` can come.
  void report_origin(StreamPosition start) const;
  /// Passes on the first early piece, whatever gap is before it, and those that then follow on.
  void close_gap(std::uint64_t now_ns);

  const std::optional<StreamCounter> counter_;
  const std::uint64_t frame_bytes_;
  const std::uint64_t grain_bytes_;
  FrameCutter& cutter_;
  // The size of each piece if the counter counts datagrams, and otherwise of the largest.
  std::size_t piece_bytes_;
  StreamPosition next_ = 0;    // Everything before this position has been passed on or given up.
  StreamPosition newest_ = 0;  // The end of the piece that is furthest ahead.
  std::optional<int> origin_;
  bool has_begun_ = false;  // A piece has been passed on.
  std::map<StreamPosition, Early> early_;
  boost::circular_buffer<Seen> seen_{kRemembered};
  std::uint64_t last_arrival_ns_ = 0;
  bool paused_ = false;
};

}  // namespace spectrad
