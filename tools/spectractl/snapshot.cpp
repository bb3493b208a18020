#include <boost/algorithm/string/predicate.hpp>
#include <iostream>

#include "offline/files/new_file.hpp"
#include "offline/pictures/snapshot.hpp"
#include "spectrad/client.hpp"
#include "tools/spectractl/commands.hpp"
#include "tools/spectractl/flags.hpp"
#include "tools/spectractl/recording_flags.hpp"

namespace spectrad::ctl {
namespace {

ReceivedFrame next_frame(Receiver receiver, double seconds) {
  const auto timeout = std::chrono::duration_cast<std::chrono::milliseconds>(Seconds(seconds));
  const auto frame = seconds > 0 ? receiver.receive(timeout) : receiver.receive();
  if (frame) return *frame;
  if (receiver.ended()) throw unavailable("the daemon stopped before any frame came");
  throw unavailable("no frame came in {} s; is anything sending?", seconds);
}

}  // namespace

void snapshot(const Arguments& arguments) {
  PublisherChoice publisher;
  std::string output = "snapshot-{time}.png";
  double timeout = 10;
  Overwrite overwrite{false, "add --overwrite"};
  Target target;
  CommandLine line(
      "spectractl snapshot [URL] [options]\n\nSaves a publisher's next frame: as a picture, or as "
      "it is.");
  publisher.add_flags(line);
  line.option("output,o", "FILE", output, "a name that ends in .png or .npy (snapshot-{time}.png)")
      .option("timeout", "SECONDS", timeout, "how long to wait for a frame (10); 0 is for ever")
      .flag("overwrite", overwrite.allowed, "replace the file if it exists");
  target.add_flags(line);
  if (!line.parse(arguments)) return;
  require_in_range("--timeout", timeout);
  const std::string path = expand_time(output);
  if (!has_npy_suffix(path) && !boost::iends_with(path, ".png")) {
    throw bad_call("--output: {} ends in neither .png nor .npy", path);
  }
  check_can_create(path, overwrite);

  const Settings settings = target.settings_in_effect();
  check_is_not_in_use(path, settings);
  const ReceivedFrame frame =
      next_frame(Receiver(publisher.address(settings), target.wait()), timeout);
  const FrameHeader& header = frame.header();
  std::string note = fmt::format("{}: frame {}, generation {}, {} x {}", path, header.sequence,
                                 header.generation, header.rows, header.columns);
  if (has_npy_suffix(path)) {
    write_file(path, overwrite,
               encode_npy_header(received_array(header, settings.layout.frame))
                   .append(frame.values<char>(), header.payload_bytes));
  } else {
    if (value_bytes(header.type) == 0) {
      throw bad_call(
          "that publisher sends spectra, and a picture needs magnitudes; .npy takes either");
    }
    const PublisherSettings* const sender = publisher.sender_of(header, settings);
    const Snapshot picture =
        sender ? make_snapshot(header, frame.data(), settings.layout, sender->output, settings.axis)
               : make_snapshot(header, frame.data());
    write_file(path, overwrite, encode_png(picture.image));
    note += ", " + picture.legend;
  }
  std::cout << note << '\n';
}

}  // namespace spectrad::ctl
