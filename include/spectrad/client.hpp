// The client library: receive frames from a daemon, or send it spectra. Every failure is an Error.
// An object may be used by one thread at a time; a Frame may be handed to any.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "spectrad/error.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// A frame that has been received. Copies share the payload, which lasts as long as any of them.
class ReceivedFrame {
 public:
  const FrameHeader& header() const { return header_; }

  /// header().payload_bytes of them, row after row.
  const std::byte* data() const { return payload_.get(); }

  /// The payload as float, std::uint16_t or std::uint8_t, whichever header().type says.
  template <class Value>
  const Value* values() const {
    return reinterpret_cast<const Value*>(data());
  }

 private:
  friend class Receiver;

  FrameHeader header_;
  std::shared_ptr<const std::byte> payload_;
};

/// A client of a publisher with native framing.
class Receiver {
 public:
  /// `url` is tcp://HOST:PORT or unix:PATH. If nothing listens there, it tries for `wait`.
  explicit Receiver(const std::string& url, std::chrono::milliseconds wait = {});
  Receiver(Receiver&& other) noexcept;
  Receiver& operator=(Receiver&& other) noexcept;
  ~Receiver();

  /// The next frame, or nothing once the daemon has closed the stream.
  std::optional<ReceivedFrame> receive();

  /// The same, or nothing after `timeout`. A frame that was half way is taken up by the next call.
  std::optional<ReceivedFrame> receive(std::chrono::milliseconds timeout);

  /// True once the daemon has closed the stream.
  bool ended() const;

 private:
  class Stream;
  std::unique_ptr<Stream> stream_;
};

/// Feeds a daemon's source.
class Sender {
 public:
  /// These must agree with the daemon's `frame` and `source.framing`.
  struct Options {
    std::uint32_t lines = 1000;
    std::uint32_t samples = 2048;
    std::uint32_t bits_per_sample = 16;
    Framing framing = Framing::raw;
    std::chrono::milliseconds wait{};  ///< How long to try if nothing listens.
  };

  /// What native framing carries through to the clients.
  struct Stamp {
    std::optional<std::uint64_t> sequence;   ///< By default, one more than the last.
    std::optional<std::uint64_t> source_ns;  ///< By default, CLOCK_MONOTONIC now.
    std::uint64_t tag{};
  };

  Sender(const std::string& url, const Options& options);
  Sender(Sender&& other) noexcept;
  Sender& operator=(Sender&& other) noexcept;
  ~Sender();

  std::size_t frame_bytes() const;

  /// Sends frame_bytes() from `data`. It blocks while the daemon holds the sender back.
  void send(const void* data, std::size_t bytes);
  void send(const void* data, std::size_t bytes, const Stamp& stamp);

  /// Ends the stream, and returns once the daemon has read all of it. Throws if it refused any.
  void finish();

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
};

}  // namespace spectrad
