// Measures `spectractl process` on a long file, beside reading and writing the same bytes.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "common/base/descriptor.hpp"
#include "common/base/errors.hpp"
#include "common/base/small_file.hpp"
#include "common/base/text.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/daemon_process.hpp"

namespace spectrad::bench {
namespace {

/// Writes `count` pieces of `bytes` each, and waits until they are on the disk, as a recording
/// does.
void write_and_sync(const std::string& path, const void* piece, std::size_t bytes, int count) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  for (int i = 0; i < count; ++i) {
    if (::write(file.get(), piece, bytes) != static_cast<ssize_t>(bytes)) {
      throw unavailable("cannot write {}: {}", path, errno_text());
    }
  }
  if (::fsync(file.get()) != 0) throw unavailable("cannot sync {}: {}", path, errno_text());
}

void read_through(const std::string& path, std::vector<char>& piece) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  ssize_t count = 1;
  while (count > 0) count = ::read(file.get(), piece.data(), piece.size());
  if (count < 0) throw unavailable("cannot read {}: {}", path, errno_text());
}

/// A file of spectra in a folder of its own, and the two ways from it to a file of results.
class FileRace {
 public:
  FileRace(const FrameShape& frame, int frames) : frame_(frame), frames_(frames) {
    write_and_sync(input_, random_frames(frame).data(), frame.bytes(), frames);
  }

  /// Reads in one thread and writes in another, and neither waits for the other.
  double bare_microseconds(std::size_t result_bytes) const {
    std::vector<char> spectra(frame_.bytes());
    const std::vector<char> result(result_bytes, 1);
    return timed(frames_ * result_bytes, [&] {
      auto reading = std::async(std::launch::async, [&] { read_through(input_, spectra); });
      write_and_sync(output_, result.data(), result_bytes, frames_);
      reading.get();
    });
  }

  double process_microseconds(const std::string& output, std::size_t result_bytes,
                              int frames) const {
    const Overrides arguments{
        "process",
        input_,
        output_,
        fmt::format("--set=frame={{lines: {}, samples: {}}}", frame_.lines, frame_.samples),
        fmt::format("--set=source.frames={}", frames),
        "--set=output=" + output};
    return timed(frames * result_bytes, [&] {
      if (Child([&] { exec_program("spectractl", arguments, folder_); }).wait()) return;
      throw unavailable("process failed: {}", read_small_file(folder_.path / "log", 1 << 20));
    });
  }

 private:
  double timed(std::uint64_t bytes, const std::function<void()>& write_output) const {
    const Deadline start = Clock::now();
    write_output();
    const double microseconds = Seconds(Clock::now() - start).count() * 1e6;
    if (std::filesystem::file_size(output_) != bytes) throw fault("{} has a wrong size", output_);
    std::filesystem::remove(output_);
    return microseconds;
  }

  const FrameShape frame_;
  const int frames_;
  const WorkFolder folder_;
  const std::string input_ = folder_.path / "in.raw";
  const std::string output_ = folder_.path / "out.raw";
};

}  // namespace

void time_process(const Plan& plan, Report& report) {
  const FrameShape& frame = plan.frame;
  constexpr std::size_t kInputBytes = std::size_t{2} << 30;
  const int frames =
      plan.count(static_cast<int>(std::min<std::size_t>(kInputBytes / frame.bytes(), 100'000)));
  const std::uint64_t needed = 3 * frame.bytes() * frames;
  if (const auto folder = std::filesystem::temp_directory_path();
      std::filesystem::space(folder).available < 2 * needed) {
    report.left_out.push_back(fmt::format("process, since it wants {} free in {}; set TMPDIR",
                                          format_bytes(2 * needed), folder.native()));
    return;
  }

  const FileRace race(frame, frames);
  const auto add_group = [&](const char* name, const char* title, const char* output,
                             std::size_t result_bytes) {
    std::vector<double> bare;
    std::vector<double> whole;
    std::vector<double> starts;
    for (int round = 0; round < (plan.quick ? 1 : 3); ++round) {
      plan.on_step();
      bare.push_back(race.bare_microseconds(result_bytes));
      starts.push_back(race.process_microseconds(output, result_bytes, 1));
      whole.push_back(race.process_microseconds(output, result_bytes, frames));
    }
    // A longer file would hide the start, so a run of one frame is taken off.
    const double further = std::max(median(whole) - median(starts), 1.0) / (frames - 1);
    const std::uint64_t bytes = frame.bytes() + result_bytes;
    report.groups.push_back({name,
                             fmt::format("a file of {} frames, {}", frames, title),
                             true,
                             {{"reading and writing alone", median(bare) / frames, bytes, {}},
                              {"process, once started", further, bytes, {}},
                              {"process, with its start",
                               median(whole) / frames,
                               bytes,
                               {},
                               {{"start", median(starts)}}}}});
  };
  const std::size_t bins = std::size_t{1} * frame.lines * frame.samples;
  add_group("process_full_f32", "all bins as f32", "{}", bins * sizeof(float));
  add_group("process_half_u8", "half the bins as u8",
            "{bins: half, scale: db, type: u8, range: [40, 140]}", bins / 2);
}

}  // namespace spectrad::bench
