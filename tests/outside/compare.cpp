// compare SOURCE PUBLISHER [SETTINGS]
// Sends a daemon some frames, and checks that its results are bit for bit the pipeline library's.
#include <algorithm>
#include <cstring>
#include <iostream>
#include <random>
#include <spectrad/client.hpp>
#include <spectrad/pipeline.hpp>
#include <vector>

namespace {

using namespace std::chrono_literals;

/// The daemon may process a frame before it has let the receiver in, so blank ones go first, until
/// one comes back. Gives their number.
int send_blanks(spectrad::Sender& sender, spectrad::Receiver& receiver) {
  const std::vector<std::byte> blank(sender.frame_bytes());
  int sent = 0;
  do {
    sender.send(blank.data(), blank.size());
  } while (++sent < 60 && !receiver.receive(1s));
  return sent;
}

bool is_blank(const spectrad::ReceivedFrame& frame) {
  const auto* const bytes = frame.values<char>();
  return std::all_of(bytes, bytes + frame.header().payload_bytes, [](char c) { return c == 0; });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 64;
  spectrad::Pipeline pipeline(argc > 3 ? argv[3] : "");
  spectrad::Receiver receiver(argv[2], 60s);
  spectrad::Sender::Options options;
  options.lines = pipeline.process().rows;
  options.wait = 60s;
  spectrad::Sender sender(argv[1], options);
  const int blanks = send_blanks(sender, receiver);

  std::minstd_rand random;
  for (int i = 0; i < 3; ++i) {
    std::generate_n(pipeline.spectra(), pipeline.spectra_bytes(),
                    [&] { return static_cast<std::byte>(random()); });
    sender.send(pipeline.spectra(), pipeline.spectra_bytes());
    const spectrad::FrameHeader ours = pipeline.process();
    auto theirs = receiver.receive(60s);
    while (theirs && is_blank(*theirs)) theirs = receiver.receive(60s);
    if (!theirs || theirs->header().payload_bytes != ours.payload_bytes ||
        std::memcmp(theirs->data(), pipeline.results(), ours.payload_bytes) != 0) {
      std::cerr << "frame " << i << (theirs ? " differs\n" : " did not come\n");
      return 1;
    }
  }
  std::cout << blanks + 3 << " frames sent, and the last 3 agree\n";
} catch (const spectrad::Error& error) {
  std::cerr << error.what() << '\n';
  return static_cast<int>(error.cause());
}
