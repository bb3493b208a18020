#include <atomic>
#include <csignal>
#include <filesystem>
#include <iostream>
#include <thread>

#include "common/base/clock.hpp"
#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "common/base/thread.hpp"
#include "common/base/wait.hpp"
#include "offline/files/file_feed.hpp"
#include "offline/simulator/simulator.hpp"
#include "spectrad/client.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"

namespace spectrad::ctl {
namespace {

/// Turns SIGINT or SIGTERM into a request to stop. It cancels a sender that the daemon then still
/// holds back.
class Interruption {
 public:
  explicit Interruption(Sender& sender)
      : thread_(start_thread("signals", [this, &sender] { watch(sender); })) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    done_.raise();
    thread_.join();
  }

  const Wakeup& stop() const { return stop_; }
  /// The exit code for the signal, once stop() is raised.
  Cause cause() const { return cause_; }

 private:
  void watch(Sender& sender) {
    constexpr Seconds kTimeToFinish{2};
    if (wait_for(signals_.fd(), POLLIN, &done_).raised) return;
    cause_ = signals_.take() == SIGINT ? Cause::interrupted : Cause::terminated;
    stop_.raise();
    if (!wait_for(signals_.fd(), POLLIN, &done_, after(kTimeToFinish)).raised) sender.cancel();
  }

  const Signals signals_{SIGINT, SIGTERM};
  const Wakeup stop_;
  const Wakeup done_;
  std::atomic<Cause> cause_{Cause::interrupted};
  std::thread thread_;
};

/// Sends up to `limit` frames, and returns how many it sent. A signal is an ordinary end only for a
/// feed that `is_endless`.
std::uint64_t send_frames(FrameFeed& feed, Sender& sender, double rate,
                          std::optional<std::uint64_t> limit, bool is_endless) {
  const Interruption interruption(sender);
  const Wakeup& stop = interruption.stop();
  Pacer pacer(rate);
  ProgressLine progress("frames");
  std::uint64_t sent = 0;
  try {
    for (; sent != limit; ++sent) {
      const auto header = feed.read(sender.buffer(), stop);
      if (!header || !sleep_until(pacer.next(), stop)) break;
      sender.commit({header->sequence, std::nullopt, header->tag});
      progress.show(sent + 1, limit ? limit : feed.total_frames());
    }
    sender.finish();
  } catch (const Error& error) {
    if (!stop.is_raised()) {
      throw make_error(error.cause(), "{}; {} frames were sent before that", error.what(), sent);
    }
    throw make_error(interruption.cause(), "stopped before the daemon had read everything: {}",
                     error.what());
  }
  if (stop.is_raised() && !is_endless && sent != feed.total_frames()) {
    throw make_error(interruption.cause(), "stopped after {} frames, before the file's end", sent);
  }
  return sent;
}

/// A raw source takes native headers too, and only those let it check the frames.
Framing framing_for(const std::string& flag, const SourceSettings& source) {
  if (!flag.empty()) return parse_framing("--framing", flag);
  return source.framing == Framing::raw ? Framing::native : source.framing;
}

std::string describe_frame(const FrameShape& frame) {
  const std::string channels =
      frame.channels == 1 ? ""
                          : fmt::format("frame.channels: {}, frame.interleave: {}, ",
                                        frame.channels, name_of(kInterleaves, frame.interleave));
  return fmt::format("{}frame.lines: {}, frame.samples: {} and frame.format: {}", channels,
                     frame.lines, frame.samples, name_of(kSampleFormats, frame.format));
}

}  // namespace

void send(const Arguments& arguments) {
  Arguments url;
  std::string file;
  FileFlags file_flags;
  std::string framing;
  bool loop = false;
  double rate = 0;
  std::uint32_t datagram_bytes = Sender::Options().datagram_bytes;
  std::int64_t frames = 0;
  Target target;
  CommandLine line(
      "spectractl send [URL] [options]\n\nSends spectra to a daemon. Its settings give the frame's "
      "shape and format, and the default URL.");
  line.operands(url, 1)
      .option("file,f", "FILE", file,
              "any file of spectra, or a pattern; without it, the simulator")
      .option("framing", "WORD", framing, "raw sends no headers, so the daemon can check nothing")
      .flag("loop", loop, "start the file again at its end")
      .option("rate,r", "N", rate, "frames a second; by default, as fast as they are taken")
      .option("datagram", "BYTES", datagram_bytes,
              "on UDP, each one's size (1472); 8972 suits jumbo frames")
      .option("frames,n", "N", frames, "stop after so many");
  file_flags.add_flags(line);
  target.add_flags(line);
  if (!line.parse(arguments)) return;
  require_in_range("--rate", rate);
  require_in_range("--frames", static_cast<double>(frames));
  const SpectraPath spectra = file_flags.applied_to(file);

  // A settings file is the daemon's own, so what it leaves out is at its default there too.
  if (!file.empty() && target.origin.file.empty()) target.origin.spectra = spectra;
  const Settings settings = target.settings_in_effect();
  const FrameShape& shape = settings.layout.frame;
  const std::string address = url.empty() ? address_of(settings.source.url) : url.front();
  const auto bits = static_cast<std::uint32_t>(bits_of(shape.format) * components_of(shape.format));
  Sender::Options options{
      shape.extents().rows, shape.extents().columns, bits, framing_for(framing, settings.source),
      target.wait(),        datagram_bytes};
  Sender::Contents contents{shape.format, shape.bytes() - shape.sample_bytes() * shape.lines};
  std::unique_ptr<FrameFeed> feed;
  if (file.empty()) {
    feed = std::make_unique<Simulator>(shape, settings.layout.scan, settings.source.simulation);
  } else {
    FileFeed::Options file_options = file_options_of(settings, spectra);
    file_options.loop = loop;
    file_options.frames = static_cast<std::uint64_t>(frames);
    file_options.key_prefix = "--";
    auto files = std::make_unique<FileFeed>(file, shape, file_options);
    if (files->warning()) std::cerr << "warning: " << *files->warning() << '\n';
    const bool has_only_bytes = target.origin.spectra && target.origin.overrides.empty() &&
                                spectra.framing.value_or(Framing::raw) == Framing::raw;
    if (target.origin.spectra && files->describes_frames()) {
      std::cerr << "the daemon must have " << describe_frame(shape) << '\n';
    } else if (has_only_bytes && options.framing == Framing::native) {
      options.lines = options.samples = 0;
      contents = {SampleFormat::unknown, shape.bytes()};
    }
    feed = std::move(files);
  }
  Sender sender(address, options, contents);

  std::error_code is_pattern;
  const bool is_endless = file.empty() || loop || std::filesystem::is_other(file, is_pattern);
  const auto limit = frames > 0 ? std::optional<std::uint64_t>(frames) : std::nullopt;
  const Deadline started = Clock::now();
  const std::uint64_t sent = send_frames(*feed, sender, rate, limit, is_endless);
  std::cout << fmt::format("sent {} frames in {:.2f} s\n", sent,
                           Seconds(Clock::now() - started).count());
  if (feed->leftover_bytes() > 0) {
    std::cerr << feed->leftover_bytes() << " bytes are left over after the last whole frame\n";
  }
}

}  // namespace spectrad::ctl
