#include "bench/benchmarks.hpp"
#include "pipeline/cuda/runtime.hpp"

namespace spectrad::bench {
namespace {

double time_copy(std::size_t bytes, cudaMemcpyKind direction) {
  const Buffer host = cuda::allocate_pinned(bytes);
  const Buffer device = cuda::allocate_device(bytes);
  std::fill_n(host.get(), bytes, std::byte{1});
  const cuda::Stream stream = cuda::make_stream();
  const cuda::Event started = cuda::make_event();
  const cuda::Event finished = cuda::make_event();
  const bool up = direction == cudaMemcpyHostToDevice;

  std::vector<double> times;
  for (int round = 0; round < 15; ++round) {
    SPECTRAD_CHECK(cudaEventRecord(started.get(), stream.get()));
    for (int i = 0; i < kFrames; ++i) {
      SPECTRAD_CHECK(cudaMemcpyAsync((up ? device : host).get(), (up ? host : device).get(), bytes,
                                     direction, stream.get()));
    }
    SPECTRAD_CHECK(cudaEventRecord(finished.get(), stream.get()));
    SPECTRAD_CHECK(cudaEventSynchronize(finished.get()));
    times.push_back(static_cast<double>(cuda::elapsed_ns(started, finished)) / 1e3 / kFrames);
  }
  return median(times);
}

}  // namespace

Bus time_bus(const FrameShape& frame) {
  return {time_copy(frame.bytes(), cudaMemcpyHostToDevice),
          time_copy(2 * frame.bytes(), cudaMemcpyDeviceToHost),
          time_copy(frame.bytes() / 4, cudaMemcpyDeviceToHost)};
}

}  // namespace spectrad::bench
