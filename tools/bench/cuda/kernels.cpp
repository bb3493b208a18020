#include "common/base/errors.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/cuda/confinement.hpp"
#include "tools/bench/cuda/rivals.hpp"

namespace spectrad::bench {
namespace {

using Graph = std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>;
using Replay = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

/// Times a Transform over all the frames, as a graph, which leaves the host's launches out.
class Rig {
 public:
  Rig(const Job& job, const Frames& frames)
      : job_(job),
        input_(cuda::copy_to_device(frames)),
        output_(cuda::allocate_device(kFrames * job.layout.output_bytes())),
        tables_(cuda::copy_to_device(job.tables->block())) {}

  double microseconds(cuda::Transform& transform) const {
    enqueue_frames(transform);  // loads the kernels, which a capture may not do
    const Replay replay = capture(transform);
    SPECTRAD_CHECK(
        cudaMemsetAsync(output_.get(), 0xff, kFrames * job_.layout.output_bytes(), stream_.get()));
    std::vector<double> times;
    for (int round = 0; round < 51; ++round) {
      // The first replay keeps the GPU busy while the timed one is queued.
      SPECTRAD_CHECK(cudaGraphLaunch(replay.get(), stream_.get()));
      SPECTRAD_CHECK(cudaEventRecord(started_.get(), stream_.get()));
      SPECTRAD_CHECK(cudaGraphLaunch(replay.get(), stream_.get()));
      SPECTRAD_CHECK(cudaEventRecord(finished_.get(), stream_.get()));
      SPECTRAD_CHECK(cudaEventSynchronize(finished_.get()));
      times.push_back(static_cast<double>(cuda::elapsed_ns(started_, finished_)) / 1e3 / kFrames);
    }
    return median(times);
  }

  std::vector<float> last_result() const {
    std::vector<float> result(job_.bins());
    SPECTRAD_CHECK(cudaMemcpy(result.data(), output_of(kFrames - 1), job_.layout.output_bytes(),
                              cudaMemcpyDeviceToHost));
    return result;
  }

 private:
  std::byte* output_of(int frame) const {
    return output_.get() + frame * job_.layout.output_bytes();
  }

  void enqueue_frames(cuda::Transform& transform) const {
    for (int i = 0; i < kFrames; ++i) {
      transform.enqueue(job_.tables->steps(tables_.get()),
                        input_.get() + i * job_.layout.frame.bytes(), output_of(i), stream_.get());
    }
  }

  Replay capture(cuda::Transform& transform) const {
    cudaGraph_t captured = nullptr;
    SPECTRAD_CHECK(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal));
    enqueue_frames(transform);
    SPECTRAD_CHECK(cudaStreamEndCapture(stream_.get(), &captured));
    const Graph graph(captured, cudaGraphDestroy);
    cudaGraphExec_t replay = nullptr;
#if CUDART_VERSION >= 12000
    SPECTRAD_CHECK(cudaGraphInstantiate(&replay, graph.get(), 0));
#else
    SPECTRAD_CHECK(cudaGraphInstantiate(&replay, graph.get(), nullptr, nullptr, 0));
#endif
    return {replay, cudaGraphExecDestroy};
  }

  Job job_;
  Buffer input_;
  Buffer output_;
  Buffer tables_;
  cuda::Stream stream_ = cuda::make_stream();
  cuda::Event started_ = cuda::make_event();
  cuda::Event finished_ = cuda::make_event();
};

struct Entry {
  const char* name;
  std::unique_ptr<cuda::Transform> transform;
};

/// The first Transform of a job gives the result that the others must match.
void time_job(const Job& job, const Frames& frames, std::initializer_list<Entry> entries,
              std::vector<Timing>& timings) {
  const Rig rig(job, frames);
  std::vector<float> expected;
  for (const Entry& entry : entries) {
    Timing timing{entry.name, rig.microseconds(*entry.transform), job.bytes(), {}};
    if (expected.empty()) {
      expected = rig.last_result();
    } else {
      timing.error = checked_error(entry.name, rig.last_result().data(), expected);
    }
    timings.push_back(timing);
  }
}

std::vector<Timing> time_all(const FrameShape& frame, const Frames& frames) {
  const Job plain = plain_job(frame);
  const Job imaging = imaging_job(frame);
  std::vector<Timing> timings;
  time_job(plain, frames,
           {{"baseline", make_baseline(plain.layout)},
            {"cufft engine", cuda::make_cufft_transform(plain.layout)},
            {"best of plain cuFFT", make_best_cufft(plain.layout)},
            {"fused engine", cuda::make_fused_transform(plain.layout)}},
           timings);
  time_job(plain, frames, {{"floor", make_floor()}}, timings);
  time_job(imaging, frames,
           {{"imaging chain, cufft engine", cuda::make_cufft_transform(imaging.layout)},
            {"imaging chain, fused engine", cuda::make_fused_transform(imaging.layout)}},
           timings);
  return timings;
}

}  // namespace

void time_kernels(const FrameShape& frame, const Frames& frames, Report& report) {
  constexpr int kXavierSize = 8;
  const cuda::Device device = cuda::query_device();
  report.groups.push_back({"whole_gpu", "Kernels, whole GPU", true, time_all(frame, frames)});
  if (device.multiprocessors <= kXavierSize) return;

  std::shared_ptr<void> confinement;
  try {
    confinement = confine_to(kXavierSize);
  } catch (const Error& error) {
    report.left_out.push_back(std::string("the run on 8 SMs, since ") + error.what());
    return;
  }
  report.groups.push_back({"8_sms", "Kernels, 8 SMs", true, time_all(frame, frames)});
}

}  // namespace spectrad::bench
