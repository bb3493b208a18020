#include "daemon/ingest/numbering.hpp"

namespace spectrad {

using State = Numbering::Frame::State;

void Numbering::begin(std::uint64_t sequence, std::uint64_t now_ns) {
  end();
  active_ = true;
  first_ = latest_ = sequence;
  last_heard_ns_ = now_ns;
}

void Numbering::end() {
  if (!active_) return;
  for (std::int64_t i = -kReach; i <= kReach; ++i) forget(latest_ + i);
  active_ = confirmed_ = false;
}

Numbering::Frame& Numbering::frame_of(const DatagramHeader& piece, std::uint64_t now_ns) {
  Frame& frame = at(piece.sequence);
  if (frame.state != State::settled) last_heard_ns_ = now_ns;
  if (frame.state != State::unseen) return frame;

  frame.state = State::open;
  frame.header.sequence = piece.sequence;
  frame.header.source_ns = piece.source_ns;
  frame.header.tag = piece.tag;
  frame.coverage.clear();
  frame.first_byte_ns = now_ns;
  if (ahead(piece.sequence) < ahead(first_)) first_ = piece.sequence;
  // A lone piece does not move the window: it may be a stray.
  if (at(piece.sequence - 1).state != State::unseen) {
    confirmed_ = true;
    advance_to(piece.sequence);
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
  advance_to(frame.header.sequence);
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
