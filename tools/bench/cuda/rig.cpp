#include "tools/bench/cuda/rig.hpp"

#include "pipeline/cuda/chain.hpp"
#include "pipeline/cuda/device.hpp"
#include "pipeline/cuda/graph.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad::bench {
namespace {

class ChainContender final : public GpuContender {
 public:
  ChainContender(const Workload& workload, EngineKind kind, int multiprocessors)
      : chain_(workload.layout, {kind, cuda::query_device().architecture, multiprocessors}),
        workspace_(chain_.make_workspace(0, workload.layout.frame.lines)),
        tables_(workload.layout),
        planner_(workload.layout) {
    chain_.load(tables_, workload.tables, nullptr);
  }

  void enqueue(InputView input, const PerOutput<OutputView>& results,
               cudaStream_t stream) override {
    const FramePlan plan = planner_.plan({frames_++}, OutputSet().set());
    chain_.enqueue(workspace_, tables_, plan, input, results, stream);
  }

 private:
  cuda::Chain chain_;
  cuda::Workspace workspace_;
  cuda::DeviceTables tables_;
  ScanPlanner planner_;
  std::uint64_t frames_ = 0;
};

}  // namespace

MakeContender chain_maker(EngineKind kind, int multiprocessors) {
  return [=](const Workload& workload) {
    return std::make_unique<ChainContender>(workload, kind, multiprocessors);
  };
}

Rig::Rig(Workload workload, const Frames& frames, Effort effort)
    : workload_(std::move(workload)), effort_(effort), input_(cuda::copy_to_device(frames)) {
  for (int i = 0; i < workload_.layout.output_count(); ++i) {
    results_.push_back(cuda::allocate_device(effort_.frames * workload_.layout.result_bytes(i)));
  }
}

std::vector<float> Rig::run_once(const MakeContender& make) const {
  const auto contender = make(workload_);
  SPECTRAD_CHECK(cudaMemsetAsync(results_[0].get(), 0xff,
                                 effort_.frames * workload_.layout.result_bytes(), stream_.get()));
  enqueue_frames(*contender);
  std::vector<std::byte> bytes(workload_.layout.result_bytes());
  SPECTRAD_CHECK(cudaMemcpyAsync(bytes.data(), result_of(effort_.frames - 1, 0), bytes.size(),
                                 cudaMemcpyDeviceToHost, stream_.get()));
  SPECTRAD_CHECK(cudaStreamSynchronize(stream_.get()));
  if (workload_.layout.outputs[0].type == ValueType::u8) {
    const auto* const counts = reinterpret_cast<const std::uint8_t*>(bytes.data());
    return {counts, counts + bytes.size()};
  }
  const auto* const values = reinterpret_cast<const float*>(bytes.data());
  return {values, values + workload_.bins()};
}

Timing Rig::time(const std::string& name, const MakeContender& make,
                 const std::vector<float>& expected, double bound) const {
  // This also loads the kernels, which a capture may not do.
  const std::vector<float> result = run_once(make);
  Timing timing{name, microseconds(*make(workload_)), workload_.bytes(), {}};
  if (!expected.empty()) timing.error = checked_error(name.c_str(), result.data(), expected, bound);
  return timing;
}

std::byte* Rig::result_of(int frame, int output) const {
  return results_[output].get() + frame * workload_.layout.result_bytes(output);
}

void Rig::enqueue_frames(GpuContender& contender) const {
  const Layout& layout = workload_.layout;
  for (int frame = 0; frame < effort_.frames; ++frame) {
    PerOutput<std::byte*> results;
    for (int i = 0; i < layout.output_count(); ++i) results.push_back(result_of(frame, i));
    contender.enqueue(
        layout.frame.kept_lines_of<const std::byte>(input_.get() + frame * layout.frame.bytes()),
        packed_views(layout, results), stream_.get());
  }
}

double Rig::microseconds(GpuContender& contender) const {
  const cuda::Graph replay = cuda::capture(stream_.get(), [&] { enqueue_frames(contender); });
  std::vector<double> times;
  for (int round = 0; round < effort_.rounds; ++round) {
    // The first replay keeps the GPU busy while the timed one is queued.
    SPECTRAD_CHECK(cudaGraphLaunch(replay.get(), stream_.get()));
    SPECTRAD_CHECK(cudaEventRecord(started_.get(), stream_.get()));
    SPECTRAD_CHECK(cudaGraphLaunch(replay.get(), stream_.get()));
    SPECTRAD_CHECK(cudaEventRecord(finished_.get(), stream_.get()));
    SPECTRAD_CHECK(cudaEventSynchronize(finished_.get()));
    times.push_back(static_cast<double>(cuda::elapsed_ns(started_, finished_)) / 1e3 /
                    effort_.frames);
  }
  return median(times);
}

}  // namespace spectrad::bench
