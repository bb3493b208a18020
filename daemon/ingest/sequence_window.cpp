#include "daemon/ingest/sequence_window.hpp"

namespace spectrad {

using State = Numbering::Frame::State;

namespace {

bool has_stamps_of(const FrameHeader& frame, const DatagramHeader& piece) {
  return frame.source_ns == piece.source_ns && frame.tag == piece.tag;
}

}  // namespace

bool Numbering::claims(const DatagramHeader& piece) const {
  if (!active_ || std::abs(ahead(piece.sequence)) > kReach) return false;
  const Frame& frame = frames_[piece.sequence % kFrames];
  return frame.state == State::unseen || !stamps_tell_ || has_stamps_of(frame.header, piece);
}

void Numbering::begin(std::uint64_t sequence, std::uint64_t now_ns) {
  end();
  active_ = true;
  first_ = latest_ = sequence;
  last_heard_ns_ = now_ns;
}

void Numbering::end() {
  if (!active_) return;
  for (std::int64_t i = -kReach; i <= kReach; ++i) forget(latest_ + i);
  active_ = confirmed_ = stamps_tell_ = false;
}

Numbering::Frame& Numbering::frame_of(const DatagramHeader& piece, std::uint64_t now_ns) {
  Frame& frame = at(piece.sequence);
  if (frame.state != State::settled) last_heard_ns_ = now_ns;
  frame.stamps_agree =
      frame.state == State::unseen || (frame.stamps_agree && has_stamps_of(frame.header, piece));
  if (frame.state != State::unseen) return frame;

  frame.state = State::open;
  frame.header.sequence = piece.sequence;
  frame.header.source_ns = piece.source_ns;
  frame.header.tag = piece.tag;
  frame.coverage.clear();
  frame.first_byte_ns = now_ns;
  // A lone piece may be a stray, so the window moves only as far as two frames vouch for.
  for (const Frame& other : frames_) {
    if (&other == &frame || other.state == State::unseen) continue;
    const std::uint64_t next = other.header.sequence + 1;
    advance_to(ahead(next) < ahead(piece.sequence) ? next - 1 : piece.sequence);
  }
  return frame;
}

Numbering::Frame* Numbering::oldest_open_apart_from(std::uint64_t sequence) {
  Frame* oldest = nullptr;
  for (Frame& frame : frames_) {
    const bool is_neighbour = frame.header.sequence - sequence + 1 <= 2;
    if (frame.slot && !is_neighbour &&
        (oldest == nullptr || frame.first_byte_ns < oldest->first_byte_ns)) {
      oldest = &frame;
    }
  }
  return oldest;
}

Lease Numbering::complete(Frame& frame) {
  frame.state = State::settled;
  const std::uint64_t sequence = frame.header.sequence;
  confirmed_ = confirmed_ || at(sequence - 1).state != State::unseen;
  stamps_tell_ = frame.stamps_agree;
  if (ahead(sequence) < ahead(first_)) first_ = sequence;
  advance_to(sequence);
  return std::move(frame.slot);
}

void Numbering::drop(Frame& frame, Drop reason) {
  intake_.drop(reason);
  frame.slot.reset();
  frame.state = State::settled;
}

void Numbering::expire_opened_before(std::uint64_t ns) {
  for (Frame& frame : frames_) {
    if (frame.state != State::open || frame.first_byte_ns >= ns) continue;
    drop(frame, Drop::incomplete);
    // The sender has not come this far, so that was a stray, and the real frame may yet come.
    if (ahead(frame.header.sequence) > 0) frame.state = State::unseen;
  }
}

void Numbering::advance_to(std::uint64_t sequence) {
  for (; ahead(sequence) > 0; ++latest_) forget(latest_ - kReach);
}

void Numbering::forget(std::uint64_t sequence) {
  Frame& frame = at(sequence);
  if (frame.state == State::open) drop(frame, Drop::incomplete);
  if (frame.state == State::unseen && ahead(sequence) < 0 && ahead(sequence) > ahead(first_)) {
    intake_.drop(Drop::missing);
  }
  frame.state = State::unseen;
}

}  // namespace spectrad
