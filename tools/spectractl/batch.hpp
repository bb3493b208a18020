// What `process` and `replay` share: every frame of a file through the pipeline, once.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/wait.hpp"
#include "config/settings/settings.hpp"
#include "offline/files/recording/recording.hpp"
#include "pipeline/result_headers.hpp"
#include "pipeline/scan/planner.hpp"
#include "tools/spectractl/tally.hpp"

namespace spectrad::ctl {

class BatchInput {
 public:
  struct Frame {
    FrameHeader header;
    std::uint64_t number = 0;  ///< As its sender counts, unwrapped.
    std::shared_ptr<const Settings> settings;
  };

  virtual ~BatchInput() = default;

  /// Before any frame is read, these are the first one's. Later ones differ only in their tuning.
  virtual const Settings& settings() const = 0;
  virtual std::optional<std::uint64_t> total_frames() const = 0;

  /// Returns nothing at the end, or once `stop` is raised.
  virtual std::optional<Frame> read(std::byte* payload, const Wakeup& stop) = 0;
};

/// Reads, computes and saves in a thread each. Frames are read straight into the engine's memory,
/// and results are saved straight from it, so the slowest of the three alone sets the rate.
class Batch {
 public:
  /// Takes a result, and the frame that brought it out, with the result's own settings.
  using Save =
      std::function<void(const FrameHeader&, const std::byte* payload, const BatchInput::Frame&)>;

  /// Saves the results of `output`, and computes those of `others` beside it.
  Batch(BatchInput& input, int output, OutputSet others = {});

  /// Throws an Error unless every frame was read and each result saved. The results that came
  /// before a failure, SIGINT or SIGTERM are saved all the same.
  void run(const Save& save);

  /// Like run(), into a recording. One that gets no result is removed, and that is an Error too.
  void record(const Recording::Options& options);

  std::string engine() const { return engine_->description(); }
  std::uint64_t frames() const { return tally_.frames; }
  std::uint64_t results() const { return results_; }

 private:
  struct Slot {
    Buffer spectra;
    Buffer result;
    BatchInput::Frame frame{};
    std::optional<FrameHeader> result_header{};
  };

  bool read(Slot& slot);
  void compute(Slot& slot, const std::byte* spectra, const FramePlan& plan);
  void compute_frame(Slot& slot);
  void save_result(const Slot& slot, const Save& save);
  void run_stages(const Save& save);
  std::optional<int> watch(const Wakeup& done);
  void warn_of_losses() const;

  const Signals signals_{SIGINT, SIGTERM};  // It comes first, since an engine starts threads.
  const Wakeup stop_;
  BatchInput& input_;
  const std::optional<std::uint64_t> total_frames_;
  const int output_;
  const OutputSet computed_;
  const Layout layout_;
  const std::unique_ptr<Engine> engine_;
  std::vector<Slot> slots_;

  // The reading thread owns these.
  Tally tally_;
  bool has_read_all_ = false;

  // The computing thread owns these.
  std::vector<Buffer> unsaved_results_;
  std::shared_ptr<const Tables> tables_;
  BatchInput::Frame last_frame_;
  ScanPlanner planner_{layout_};
  ResultHeaders result_headers_;

  // The saving thread writes these.
  std::atomic<std::uint64_t> frames_done_{0};
  std::uint64_t results_ = 0;
};

/// Returns the index of the output that --from names.
int find_output(const Layout& layout, const std::string& name);

}  // namespace spectrad::ctl
