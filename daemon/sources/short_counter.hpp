#pragma once

#include <optional>

#include "common/transport/datagram.hpp"

namespace spectrad {

/// Widens one sender's count of a few bits, such as VITA 49's four, to 64.
///
/// With time stamps, each piece gets its true number. Without them, a count that goes back may be a
/// late piece, a double, or the end of a long loss. Such a piece is withheld, and so is the next
/// that would seem to follow on. Two pieces then have neighbouring numbers only if they came one
/// after the other with neighbouring counts.
class ShortCounter {
 public:
  explicit ShortCounter(const StreamFormat& format)
      : highest_(format.counter.value().highest()), sampling_(format.sampling) {}

  /// Returns the piece's number, or nothing if it must count as lost. `after_pause` says that the
  /// sender has been silent.
  std::optional<std::uint64_t> widen(const StreamPiece& piece, bool after_pause);

  /// Whether the last piece's time stamp showed a loss that its count did not.
  bool found_hidden_loss() const { return found_hidden_loss_; }

 private:
  /// The last piece that got a number.
  struct Last {
    std::uint64_t count;
    std::uint64_t number;
    std::size_t bytes;
    std::optional<long double> seconds;
  };

  std::uint64_t begin(const StreamPiece& piece);
  std::uint64_t accept(const StreamPiece& piece, std::uint64_t number);
  /// `step` is how far the count has moved on, and `pieces` how far the time has.
  std::uint64_t follow_time(const StreamPiece& piece, std::uint64_t step, double pieces);

  const std::uint64_t highest_;
  const std::optional<StreamSampling> sampling_;
  std::optional<Last> last_;
  bool went_back_ = false;  // A piece has been withheld since `last_`.
  bool found_hidden_loss_ = false;
};

}  // namespace spectrad
