#include "daemon/sources/stream_run.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "common/base/rounding.hpp"

namespace spectrad {

void FrameCutter::add(StreamPosition position, std::string_view data, std::uint64_t arrived_ns,
                      std::uint64_t now_ns) {
  Span span{position, data, arrived_ns, !data.empty() && std::exchange(starts_stream_, false)};
  if (waiting_.empty() && consume(span, true)) return;
  WaitingSpan& last = waiting_.emplace_back(WaitingSpan{span, std::string(span.data), now_ns});
  last.span.data = last.bytes;
  resume(now_ns);
}

void FrameCutter::resume(std::uint64_t now_ns) {
  while (!waiting_.empty()) {
    WaitingSpan& first = waiting_.front();
    const bool can_wait = waiting_.size() <= kMaxWaiting && now_ns < first.since_ns + kMaxWaitNs;
    if (!consume(first.span, can_wait)) return;
    waiting_.pop_front();
  }
}

bool FrameCutter::consume(Span& span, bool can_wait) {
  if (slot_ && (span.data.empty() || span.starts_stream ||
                span.position != next_frame_ * frame_bytes_ + filled_)) {
    drop_next(Drop::incomplete);
  }
  if (std::exchange(span.starts_stream, false)) {
    intake_.begin_stream();
    next_frame_ = span.position / frame_bytes_;
  }
  while (!span.data.empty()) {
    const StreamPosition frame = span.position / frame_bytes_;
    const auto offset = static_cast<std::uint64_t>(span.position - frame * frame_bytes_);
    if (!slot_ && frame >= next_frame_) {
      intake_.drop(Drop::missing, static_cast<std::uint64_t>(frame - next_frame_));
      next_frame_ = frame;
      if (offset == 0) slot_ = intake_.try_slot();
      if (offset == 0 && !slot_ && can_wait) return false;
      if (!slot_) drop_next(offset == 0 ? Drop::pool_full : Drop::incomplete);
      first_byte_ns_ = span.arrived_ns;
    }
    const std::size_t bytes = std::min<std::uint64_t>(span.data.size(), frame_bytes_ - offset);
    if (slot_) {
      std::memcpy(slot_->data() + offset, span.data.data(), bytes);
      filled_ = offset + bytes;
      if (filled_ == frame_bytes_) deliver_next();
    }
    span.position += bytes;
    span.data.remove_prefix(bytes);
  }
  return true;
}

void FrameCutter::drop_next(Drop reason) {
  intake_.drop(reason);
  slot_.reset();
  ++next_frame_;
}

void FrameCutter::deliver_next() {
  FrameHeader header;
  header.sequence = static_cast<std::uint64_t>(next_frame_++);
  intake_.deliver(std::exchange(slot_, nullptr), header, first_byte_ns_);
}

StreamRun::StreamRun(const std::optional<StreamCounter>& counter, std::uint64_t frame_bytes,
                     std::uint64_t grain_bytes, FrameCutter& cutter, StreamPosition position,
                     std::size_t piece_bytes, std::optional<int> origin)
    : counter_(counter),
      frame_bytes_(frame_bytes),
      grain_bytes_(grain_bytes),
      cutter_(cutter),
      piece_bytes_(piece_bytes),
      origin_(origin) {
  cutter_.begin_stream();
  skip_to(position, 0);
}

StreamRun::Verdict StreamRun::judge(const StreamPiece& piece) const {
  if (!counter_) return Verdict::fresh;
  const StreamPosition first = locate(piece.count);
  const StreamPosition end = first + length_of(piece.data);
  if (paused_) {
    // After a pause no piece counts as late. A count just past a wrap is taken for a restart if
    // that implies less loss.
    const bool begins_again = first < next_
                                  ? piece.count <= reach()
                                  : is_near_start(piece.count) && piece.count < first - next_;
    if (begins_again) return Verdict::restart;
  }
  if (first > newest_ + reach() || !has_right_size(piece, first)) return Verdict::unrelated;
  if (first >= newest_) return Verdict::fresh;

  const auto seen = std::find_if(seen_.rbegin(), seen_.rend(), [&](const Seen& other) {
    return other.first < end && first < other.end;
  });
  if (seen != seen_.rend()) {
    const bool is_double =
        seen->first == first && seen->hash == std::hash<std::string_view>()(piece.data);
    return is_double ? Verdict::stale : Verdict::conflict;
  }
  if (first >= next_) return Verdict::fresh;
  return first + reach() >= next_ ? Verdict::stale : Verdict::unrelated;
}

void StreamRun::add(const StreamPiece& piece, std::uint64_t arrived_ns, std::uint64_t now_ns) {
  const StreamPosition first = locate(piece.count);
  const StreamPosition end = first + length_of(piece.data);
  paused_ = false;
  last_arrival_ns_ = arrived_ns;
  newest_ = std::max(newest_, end);
  piece_bytes_ = std::max(piece_bytes_, piece.data.size());
  if (counter_) seen_.push_back({first, end, std::hash<std::string_view>()(piece.data)});
  // Piece 1 waits for piece 0 as for any other, and is the origin only if that never comes.
  if (finds_origin() && !has_begun_ && first <= 1) origin_ = static_cast<int>(first);

  if (first == next_) {
    pass_on(first, piece.data, arrived_ns, now_ns);
  } else {
    early_.emplace(first, Early{std::string(piece.data), arrived_ns});
  }
  while (!early_.empty() && (early_.begin()->first <= next_ || early_.size() > kReorderPieces ||
                             early_.begin()->first + reach() < newest_)) {
    close_gap(now_ns);
  }
}

void StreamRun::skip_to(StreamPosition position, std::uint64_t now_ns) {
  flush(now_ns);
  // The piece at `position` may have overtaken others.
  next_ = std::max(next_, position - reach());
  newest_ = position;
}

void StreamRun::expire(std::uint64_t now_ns) {
  while (!early_.empty() && early_.begin()->second.arrived_ns + kReorderNs <= now_ns) {
    close_gap(now_ns);
  }
}

void StreamRun::flush(std::uint64_t now_ns) {
  while (!early_.empty()) close_gap(now_ns);
}

void StreamRun::pause(std::uint64_t now_ns) {
  paused_ = true;
  flush(now_ns);
  if (counter_) return;
  cutter_.drop_unfinished(now_ns);
  next_ = newest_ = round_up(next_, frame_bytes_);
}

StreamPosition StreamRun::locate(std::uint64_t count) const {
  if (!counter_) return next_;
  const std::uint64_t highest = counter_->highest();
  const std::uint64_t ahead = (count - static_cast<std::uint64_t>(newest_)) & highest;
  return ahead <= highest / 2 ? newest_ + ahead : newest_ + ahead - highest - 1;
}

bool StreamRun::is_ahead(const StreamPiece& piece) const {
  return locate(piece.count) > newest_ &&
         (!counts_datagrams() || piece.data.size() == piece_bytes_);
}

bool StreamRun::are_neighbours(std::uint64_t one, std::uint64_t other) const {
  if (!counter_) return true;
  const std::uint64_t highest = counter_->highest();
  return one != other && std::min((one - other) & highest, (other - one) & highest) <= reach();
}

bool StreamRun::depends_on_wraps(const StreamCounter& sent) const {
  // A wider counter takes days to wrap, even at 10 Gb/s.
  if (sent.highest() >> 40 != 0) return false;
  return (sent.highest() + 1) * bytes_per_unit() % grain_bytes_ != 0;
}

std::uint64_t StreamRun::reach() const {
  if (!counter_) return 0;
  const std::uint64_t pieces = kReorderPieces * (counts_datagrams() ? 1 : piece_bytes_);
  return std::min(pieces, counter_->highest() / 4 + 1);
}

// A stream's last piece may be short, so a short piece is taken if it finishes a frame.
bool StreamRun::has_right_size(const StreamPiece& piece, StreamPosition position) const {
  if (!counts_datagrams() || piece.data.size() == piece_bytes_) return true;
  return piece.data.size() < piece_bytes_ &&
         bytes_before(position) % frame_bytes_ + piece.data.size() >= frame_bytes_;
}

void StreamRun::pass_on(StreamPosition position, std::string_view data, std::uint64_t arrived_ns,
                        std::uint64_t now_ns) {
  if (!std::exchange(has_begun_, true) && finds_origin()) report_origin(position);
  cutter_.add(bytes_before(position), data, arrived_ns, now_ns);
  next_ = position + length_of(data);
}

void StreamRun::report_origin(StreamPosition start) const {
  if (start == 1) {
    spdlog::info(
        "source.datagram.counter.first: no datagram 0 came, so the stream begins with number 1");
  } else if (!origin_ && piece_bytes_ % grain_bytes_ != 0) {
    spdlog::warn(
        "source.datagram.counter.first: the stream's start was missed, and is taken to be number "
        "0. If the sender numbers from 1, every frame is shifted: set this to 1, or restart the "
        "sender");
  }
}

void StreamRun::close_gap(std::uint64_t now_ns) {
  do {
    const auto first = early_.extract(early_.begin());
    pass_on(first.key(), first.mapped().data, first.mapped().arrived_ns, now_ns);
  } while (!early_.empty() && early_.begin()->first <= next_);
}

}  // namespace spectrad
