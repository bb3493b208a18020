#pragma once

#include "daemon/ingest/sequence_window.hpp"

namespace spectrad {

/// Puts frames together from datagrams, and delivers each the moment that it is whole.
///
/// A number far from the sender's may be a restart, the end of a long loss, or a stray, and only
/// what follows can tell. So it begins a second numbering beside the first, and harms neither.
class Reassembler {
 public:
  Reassembler(Intake& intake, std::uint64_t frame_bytes)
      : intake_(intake),
        frame_bytes_(frame_bytes),
        numberings_{Numbering(intake), Numbering(intake)} {}

  void add(const Piece& piece, std::uint64_t now_ns);

  /// Counts frames that are a second old, and forgets a numbering that has been silent as long.
  void expire(std::uint64_t now_ns);

  /// Whether expire() has anything left to do.
  bool busy() const { return numberings_[0].active() || numberings_[1].active(); }

 private:
  Numbering& numbering_of(const DatagramHeader& piece, std::uint64_t now_ns);
  Numbering& other_than(const Numbering& one) {
    return numberings_[&one == numberings_.data() ? 1 : 0];
  }
  void take_over(Numbering& successor);
  Lease find_slot(std::uint64_t sequence);

  Intake& intake_;
  std::uint64_t frame_bytes_;
  std::array<Numbering, 2> numberings_;
  const Numbering* delivered_last_ = nullptr;
  // The sequence and source_ns of frames delivered, to know a double that comes long after.
  std::array<std::pair<std::uint64_t, std::uint64_t>, 1024> delivered_{};
};

}  // namespace spectrad
