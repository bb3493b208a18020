// An instrument's own program. It feeds spectrad from a camera's callback, and steers it by the
// commands on standard input: background, record, stop, lines N and count.
//
//   spectrad --config instrument.yaml &
//   instrument ./control
#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <optional>
#include <spectrad/client.hpp>
#include <spectrad/control.hpp>
#include <sstream>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

/// Stands in for a camera's SDK, which calls back on a thread of its own.
class Camera {
 public:
  struct Image {
    std::uint64_t id;
    const std::uint16_t* pixels;
  };

  Camera(std::uint32_t lines, std::uint32_t samples, std::function<void(const Image&)> callback)
      : source_alone_(make_frame(lines, samples, 0)),
        with_mirror_(make_frame(lines, samples, 0.1)),
        thread_([this, on_frame = std::move(callback)] {
          for (; is_running_; ++frames_) {
            on_frame({frames_, (is_blocked_ ? source_alone_ : with_mirror_).data()});
            std::this_thread::sleep_for(20ms);
          }
        }) {}
  Camera(const Camera&) = delete;
  Camera& operator=(const Camera&) = delete;
  ~Camera() {
    is_running_ = false;
    thread_.join();
  }

  /// Returns once the frame that was under way when the shutter moved has been delivered.
  void block_sample_arm(bool is_blocked) {
    is_blocked_ = is_blocked;
    for (const std::uint64_t under_way = frames_; frames_ == under_way;) {
      std::this_thread::sleep_for(1ms);
    }
  }

  std::uint64_t frames() const { return frames_; }

 private:
  /// A Gaussian source, and the fringes of a mirror at bin 100.
  static std::vector<std::uint16_t> make_frame(std::uint32_t lines, std::uint32_t samples,
                                               double contrast) {
    std::vector<std::uint16_t> frame(std::size_t{lines} * samples);
    for (std::size_t i = 0; i < frame.size(); ++i) {
      const double x = static_cast<double>(i % samples) / samples - 0.5;
      frame[i] = static_cast<std::uint16_t>(30000 * std::exp(-20 * x * x) *
                                            (1 + contrast * std::cos(2 * M_PI * 100 * x)));
    }
    return frame;
  }

  const std::vector<std::uint16_t> source_alone_;
  const std::vector<std::uint16_t> with_mirror_;
  std::atomic<bool> is_running_{true};
  std::atomic<bool> is_blocked_{false};
  std::atomic<std::uint64_t> frames_{0};
  std::thread thread_;
};

spectrad::Sender connect(const std::string& url, const spectrad::Sender::Options& options) {
  spectrad::Sender sender(url, options, {spectrad::SampleFormat::u16le},
                          spectrad::OnDisconnect::reconnect);
  sender.buffer();  // A wrong shape throws here, and so never in the callback.
  return sender;
}

void on_frame(spectrad::Sender& sender, const Camera::Image& image) {
  std::byte* const room = sender.try_buffer();
  if (room == nullptr) return;  // The daemon is busy or away, and skipped() counts the frame.
  std::memcpy(room, image.pixels, sender.frame_bytes());
  sender.commit({image.id, std::nullopt});
}

spectrad::Sender::Options options_for(const spectrad::Answer& status) {
  spectrad::Sender::Options options;
  options.lines = static_cast<std::uint32_t>(status.number("/settings/frame/lines"));
  options.samples = static_cast<std::uint32_t>(status.number("/settings/frame/samples"));
  options.wait = 10s;
  return options;
}

/// The camera at work, in whichever protocol the daemon has now.
struct Acquisition {
  explicit Acquisition(const spectrad::Answer& status)
      : options(options_for(status)),
        sender(connect(status.text("/settings/source/url"), options)),
        camera(options.lines, options.samples,
               [this](const Camera::Image& image) { on_frame(sender, image); }) {}

  const spectrad::Sender::Options options;
  spectrad::Sender sender;
  Camera camera;
};

std::string obey(const std::string& command, const std::string& argument,
                 const spectrad::Control& control, std::optional<Acquisition>& acquisition) {
  if (command == "background") {
    acquisition->camera.block_sample_arm(true);
    return "generation " + std::to_string(control.capture_background(10).generation());
  }
  if (command == "record") return control.start_recording("event").path();
  if (command == "stop") return control.stop_recording("event").path();
  if (command == "lines") {
    acquisition.reset();
    return "generation " +
           std::to_string(control.reconfigure({"frame.lines=" + argument}).generation());
  }
  if (command == "count") {
    return std::to_string(acquisition->camera.frames()) + " frames, " +
           std::to_string(acquisition->sender.skipped()) + " skipped";
  }
  return "the commands are background, record, stop, lines N and count";
}

}  // namespace

int main(int argc, char** argv) try {
  const spectrad::Control control(argc > 1 ? argv[1] : "control", 10s);
  std::optional<Acquisition> acquisition(control.status());
  for (std::string line; std::getline(std::cin, line);) {
    std::string command;
    std::string argument;
    std::istringstream(line) >> command >> argument;
    std::string outcome;
    try {
      outcome = obey(command, argument, control, acquisition);
    } catch (const spectrad::Error& error) {
      outcome = std::string("failed: ") + error.what();
    }
    // Whether the command worked or not, the camera goes back to work.
    if (!acquisition) acquisition.emplace(control.status());
    if (command == "background") acquisition->camera.block_sample_arm(false);
    std::cout << outcome << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
