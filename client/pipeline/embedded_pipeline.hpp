#pragma once

#include <mutex>

#include "common/base/build.hpp"
#include "config/settings/settings.hpp"
#include "pipeline/result_headers.hpp"
#include "pipeline/scan/planner.hpp"
#include "spectrad/pipeline.hpp"

#if SPECTRAD_HAS_CUDA
#include "pipeline/cuda/stream_runner.hpp"
#endif

namespace spectrad {

/// An output whose view is null is not wanted.
inline OutputSet wanted_in(const PerOutput<OutputView>& results) {
  OutputSet wanted;
  for (int i = 0; i < results.size(); ++i) wanted[i] = results[i].data != nullptr;
  return wanted;
}

/// What the C++ and the C interface both stand on. spectrad/pipeline.hpp documents its calls.
class EmbeddedPipeline {
 public:
  explicit EmbeddedPipeline(Settings settings);

  const Layout& layout() const { return settings_.layout; }
  const Engine& engine() const { return *engine_; }
  std::optional<int> device() const;

  /// Throws an Error if there is no such output.
  int index_of(const std::string& output) const;

  /// These make views of a caller's rows, and throw an Error if they cannot be used. Of a frame,
  /// the view shows the kept lines.
  InputView input_view(const void* spectra, std::size_t pitch) const;
  OutputView result_view(int output, void* results, std::size_t pitch) const;

  std::byte* spectra() const { return spectra_.get(); }
  const std::byte* results(int output) const { return results_[output].get(); }
  const std::optional<FrameHeader>& header(int output) const { return headers_[output]; }

  /// Returns the frame's own header, which describes no result.
  FrameHeader process(OutputSet wanted);

  /// Ends a scan: each en-face picture that is still open becomes its output's result.
  void flush_pictures();

  /// Computes what is wanted_in() the results. Returns the outputs that get a result.
  OutputSet enqueue(InputView input, PerOutput<OutputView> results, CUstream_st* stream);

  void set_frame_number(std::uint64_t number);
  void retune(const Settings& next);
  std::vector<std::string> warnings() const;

 private:
  FramePlan plan_next(OutputSet wanted);
  void run(Job& job, FrameHeader& frame);
  void describe_results(const Job& job, const FrameHeader& frame);

  const Settings settings_;
  const std::unique_ptr<Engine> engine_;
  const Buffer spectra_;
  std::vector<Buffer> results_;
  ResultHeaders result_headers_;
  std::array<std::optional<FrameHeader>, kMaxOutputs> headers_;
#if SPECTRAD_HAS_CUDA
  std::optional<cuda::StreamRunner> runner_;  // Empty on the CPU, or if it did not fit.
#endif

  // It guards what follows, and keeps the frames in order on their way to the GPU.
  mutable std::mutex mutex_;
  std::shared_ptr<const Tables> tables_;
  ScanPlanner planner_;
  FrameIdentity next_{0, 0, 0, 1};
  std::vector<std::string> warnings_ = settings_.warnings;
};

}  // namespace spectrad
