#include "daemon/sources/short_counter.hpp"

#include <cmath>

namespace spectrad {

std::optional<std::uint64_t> ShortCounter::widen(const StreamPiece& piece, bool after_pause) {
  found_hidden_loss_ = false;
  if (!last_) return begin(piece);
  const std::uint64_t step = (piece.count - last_->count) & highest_;
  // Samples at a steady rate do not pause, whatever the count says. Frames may.
  if (after_pause && (sampling_ || step != 1)) return begin(piece);
  // A clock that stands still tells nothing, unless this is the same piece again.
  if (sampling_ && piece.seconds && last_->seconds &&
      (piece.seconds != last_->seconds || step == 0)) {
    const auto elapsed = static_cast<double>(*piece.seconds - *last_->seconds);
    return follow_time(piece, step,
                       elapsed * sampling_->bytes_per_second() / static_cast<double>(last_->bytes));
  }

  // A count that is up to a quarter of its range behind is more likely late than far ahead.
  if (step == 0 || step > highest_ + 1 - (highest_ + 1) / 4) {
    went_back_ = true;
    return std::nullopt;
  }
  const bool is_doubtful = went_back_ && step == 1;
  const std::uint64_t number = accept(piece, last_->number + step);
  return is_doubtful ? std::nullopt : std::optional(number);
}

std::uint64_t ShortCounter::begin(const StreamPiece& piece) {
  // If every piece begins with a sample, this one can begin a frame.
  const bool joins_anywhere = sampling_ && piece.data.size() % sampling_->group_bytes == 0;
  return accept(piece, joins_anywhere ? 0 : piece.count);
}

std::uint64_t ShortCounter::accept(const StreamPiece& piece, std::uint64_t number) {
  last_ = Last{piece.count, number, piece.data.size(), piece.seconds};
  went_back_ = false;
  return number;
}

// The count is exact and the time is not, so the time only chooses the number of wraps.
std::uint64_t ShortCounter::follow_time(const StreamPiece& piece, std::uint64_t step,
                                        double pieces) {
  constexpr double kLongestLoss = 1e9;  // Beyond so many pieces, the sender's clock has been set.
  const auto range = static_cast<double>(highest_ + 1);
  const double wraps = std::round((pieces - static_cast<double>(step)) / range);
  const double moved = static_cast<double>(step) + wraps * range;
  const double number = static_cast<double>(last_.value().number) + moved;
  if (number < 0 || std::abs(moved) > kLongestLoss) return begin(piece);
  // A digitizer that overflows skips samples, and goes on counting its packets.
  const bool has_skipped = std::abs(pieces - moved) > 0.5;
  found_hidden_loss_ = wraps > 0 || has_skipped;
  if (has_skipped) return begin(piece);
  return accept(piece, static_cast<std::uint64_t>(number));
}

}  // namespace spectrad
