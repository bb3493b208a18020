#include "common/base/errors.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/graph.hpp"
#include "tools/bench/benchmarks.hpp"
#include "tools/bench/cuda/confinement.hpp"
#include "tools/bench/cuda/rivals.hpp"

namespace spectrad::bench {
namespace {

/// Times a Transform over all the frames, as a graph, which leaves the host's launches out.
class Rig {
 public:
  Rig(const Workload& workload, const Frames& frames)
      : workload_(workload),
        input_(cuda::copy_to_device(frames)),
        output_(cuda::allocate_device(kFrames * workload.layout.result_bytes())),
        tables_(cuda::copy_to_device(workload.tables->block())) {}

  double microseconds(cuda::Transform& transform) const {
    enqueue_frames(transform);  // loads the kernels, which a capture may not do
    const cuda::Graph replay = cuda::capture(stream_.get(), [&] { enqueue_frames(transform); });
    SPECTRAD_CHECK(cudaMemsetAsync(output_.get(), 0xff, kFrames * workload_.layout.result_bytes(),
                                   stream_.get()));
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
    std::vector<float> result(workload_.bins());
    SPECTRAD_CHECK(cudaMemcpy(result.data(), output_of(kFrames - 1),
                              workload_.layout.result_bytes(), cudaMemcpyDeviceToHost));
    return result;
  }

 private:
  std::byte* output_of(int frame) const {
    return output_.get() + frame * workload_.layout.result_bytes();
  }

  void enqueue_frames(cuda::Transform& transform) const {
    for (int i = 0; i < kFrames; ++i) {
      const InputView input{input_.get() + i * workload_.layout.frame.bytes(),
                            workload_.layout.frame.line_bytes()};
      transform.enqueue(workload_.tables->steps(tables_.get()), input,
                        workload_.tables->outputs(packed_views(workload_.layout, {output_of(i)})),
                        stream_.get());
    }
  }

  Workload workload_;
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

/// The first Transform of a workload gives the result that the others must match.
void time_workload(const Workload& workload, const Frames& frames,
                   std::initializer_list<Entry> entries, std::vector<Timing>& timings) {
  const Rig rig(workload, frames);
  std::vector<float> expected;
  for (const Entry& entry : entries) {
    Timing timing{entry.name, rig.microseconds(*entry.transform), workload.bytes(), {}};
    if (expected.empty()) {
      expected = rig.last_result();
    } else {
      timing.error = checked_error(entry.name, rig.last_result().data(), expected);
    }
    timings.push_back(timing);
  }
}

std::vector<Timing> time_all(const FrameShape& frame, const Frames& frames) {
  const Workload plain = plain_workload(frame);
  const Workload imaging = imaging_workload(frame);
  std::vector<Timing> timings;
  time_workload(plain, frames,
                {{"baseline", make_baseline(plain.layout)},
                 {"cufft engine", cuda::make_cufft_transform(frame.samples, frame.lines)},
                 {"best of plain cuFFT", make_best_cufft(plain.layout)},
                 {"fused engine", cuda::make_fused_transform(frame.samples)}},
                timings);
  time_workload(plain, frames, {{"floor", make_floor()}}, timings);
  time_workload(
      imaging, frames,
      {{"imaging chain, cufft engine", cuda::make_cufft_transform(frame.samples, frame.lines)},
       {"imaging chain, fused engine", cuda::make_fused_transform(frame.samples)}},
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
