// Frames from a sender's process, through a daemon, to this one.
#pragma once

#include "tools/bench/child.hpp"
#include "tools/bench/frame_checker.hpp"
#include "tools/bench/report.hpp"

namespace spectrad::bench {

struct Traffic {
  FrameShape frame;
  int frames;
  double rate = 0;  ///< On a fixed schedule; 0 is as fast as they are taken.
  std::uint32_t datagram_bytes = Sender::Options().datagram_bytes;
  bool client_spins = false;
  std::uint64_t first_sequence = 0;

  /// So many more go first, and are not timed.
  int warm_up() const { return std::min(frames / 4 + 1, 32); }
  int total() const { return warm_up() + frames; }
};

/// Like a camera, it leaves most of a buffer as it finds it: writing 4 MB would time the sender.
void send_traffic(const std::string& url, const Traffic& traffic, const FrameChecker& checker);

/// True once the process that sends to `url` has ended. Throws if it failed, which is no loss.
bool has_sent_all(Child& sender, const std::string& url);

struct Arrivals {
  std::vector<FrameHeader> headers;
  std::vector<std::uint64_t> times_ns;
  int lost = 0;

  /// With the time from one frame to the next, and the latencies under that load as details.
  Timing throughput(std::string name) const;
  /// With the median from the sender's commit to the client's wake-up, its tail, and each stage's
  /// median.
  Timing latency(std::string name) const;
};

/// Sends from another process, and receives. With `checked`, the witness sees every frame.
Arrivals run_traffic(const std::string& url, Receiver& receiver, const Traffic& traffic,
                     const FrameChecker& checker, bool checked = true);

}  // namespace spectrad::bench
