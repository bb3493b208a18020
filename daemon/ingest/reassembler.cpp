#include "daemon/ingest/reassembler.hpp"

#include <cstring>

namespace spectrad {

constexpr std::uint64_t kSecondNs = 1'000'000'000;
constexpr std::size_t kMostRanges = 1 << 16;  // bounds the work that one frame's pieces can cause

void Reassembler::add(const Piece& piece, std::uint64_t now_ns) {
  const std::pair identity(piece.header.sequence, piece.header.source_ns);
  auto& remembered = delivered_[piece.header.sequence % delivered_.size()];
  if (remembered == identity && piece.header.source_ns != 0) return;

  Numbering& numbering = numbering_of(piece.header, now_ns);
  Numbering::Frame& frame = numbering.frame_of(piece.header, now_ns);
  if (frame.state == Numbering::Frame::State::settled) return;

  if (!frame.slot) frame.slot = find_slot(piece.header.sequence);
  if (!frame.slot) return numbering.drop(frame, Drop::ring_full);
  std::memcpy(frame.slot->data() + piece.header.offset, piece.data, piece.bytes);
  frame.coverage.add(piece.header.offset, piece.header.offset + piece.bytes);
  if (frame.coverage.ranges() > kMostRanges) return numbering.drop(frame, Drop::incomplete);
  if (!frame.coverage.is_whole(frame_bytes_)) return;

  if (std::exchange(delivered_last_, &numbering) != &numbering) intake_.begin_stream();
  const bool was_confirmed = numbering.confirmed();
  Lease slot = numbering.complete(frame);
  if (!was_confirmed && numbering.confirmed()) take_over(numbering);
  remembered = identity;
  intake_.deliver(std::move(slot), frame.header, frame.first_byte_ns);
}

void Reassembler::expire(std::uint64_t now_ns) {
  for (Numbering& numbering : numberings_) {
    if (numbering.active() && numbering.last_heard_ns() + kSecondNs <= now_ns) {
      numbering.end();
      if (!busy()) delivered_ = {};
    }
    numbering.expire_opened_before(std::max(now_ns, kSecondNs) - kSecondNs);
  }
}

Numbering& Reassembler::numbering_of(const DatagramHeader& piece, std::uint64_t now_ns) {
  const auto rank = [](const Numbering& numbering) {
    return std::tuple(numbering.confirmed(), numbering.active(), numbering.last_heard_ns());
  };
  Numbering& established = numberings_[rank(numberings_[0]) >= rank(numberings_[1]) ? 0 : 1];
  Numbering& spare = other_than(established);
  if (established.claims(piece)) return established;
  if (!spare.claims(piece)) {
    spare.begin(piece.sequence, now_ns);
    if (delivered_last_ == &spare) delivered_last_ = nullptr;
  }
  return spare;
}

// A jump forward with no silence before it was a loss. A jump back was a restart.
void Reassembler::take_over(Numbering& successor) {
  Numbering& predecessor = other_than(successor);
  const std::int64_t jump = predecessor.ahead(successor.first());
  if (predecessor.confirmed() && jump > 1) intake_.drop(Drop::missing, jump - 1);
  predecessor.end();
}

// Frames with a piece missing must not keep new ones out.
Lease Reassembler::find_slot(std::uint64_t sequence) {
  if (Lease slot = intake_.try_slot()) return slot;
  for (Numbering& numbering : numberings_) {
    if (Numbering::Frame* stale = numbering.oldest_open_apart_from(sequence)) {
      Lease slot = std::move(stale->slot);
      numbering.drop(*stale, Drop::incomplete);
      return slot;
    }
  }
  return nullptr;
}

}  // namespace spectrad
