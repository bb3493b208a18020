#pragma once

#include <cstdint>
#include <string_view>

namespace spectrad {

/// Makes frames of one kind of datagram, and hands them to an Intake. It has no socket and no
/// clock.
class Assembler {
 public:
  virtual ~Assembler() = default;

  /// `sender` is any bytes that tell senders apart. Throws an Error if the datagram is malformed.
  virtual void add(std::string_view sender, std::string_view datagram, std::uint64_t now_ns) = 0;

  /// Gives up what has waited too long. Call it only when no datagram is waiting to be read, so
  /// that the daemon's own delay is not taken for a sender's silence.
  virtual void expire(std::uint64_t now_ns) = 0;

  /// Reports a second of silence before the next datagram, which the daemon was too busy to see as
  /// it happened.
  virtual void take_silence(std::uint64_t now_ns) = 0;

  /// Reports that Linux discarded so many datagrams just before the next one.
  virtual void take_discards(std::uint32_t /*datagrams*/) {}

  /// Whether expire() has anything left to do.
  virtual bool busy() const = 0;

  /// Whether expire() should be called as soon as a slot is free.
  virtual bool needs_slot() const { return false; }
};

}  // namespace spectrad
