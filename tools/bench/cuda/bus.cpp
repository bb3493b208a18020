#include "common/base/clock.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "tools/bench/benchmarks.hpp"

namespace spectrad::bench {
namespace {

/// One direction of the bus.
struct Copier {
  Copier(std::size_t size, cudaMemcpyKind kind)
      : bytes(size),
        direction(kind),
        host(cuda::allocate_pinned(size)),
        device(cuda::allocate_device(size)) {
    std::fill_n(host.get(), bytes, std::byte{1});
  }

  void enqueue() const {
    const bool up = direction == cudaMemcpyHostToDevice;
    SPECTRAD_CHECK(cudaMemcpyAsync((up ? device : host).get(), (up ? host : device).get(), bytes,
                                   direction, stream.get()));
  }

  std::size_t bytes;
  cudaMemcpyKind direction;
  Buffer host;
  Buffer device;
  cuda::Stream stream = cuda::make_stream();
};

/// Back to back, each on its own stream.
double time_copies(std::initializer_list<const Copier*> copiers) {
  constexpr int kCopies = 200;
  std::vector<double> times;
  for (int round = 0; round < 5; ++round) {
    const Deadline started = Clock::now();
    for (int i = 0; i < kCopies; ++i) {
      for (const Copier* copier : copiers) copier->enqueue();
    }
    for (const Copier* copier : copiers)
      SPECTRAD_CHECK(cudaStreamSynchronize(copier->stream.get()));
    times.push_back(Seconds(Clock::now() - started).count() * 1e6 / kCopies);
  }
  return median(times);
}

}  // namespace

Bus time_bus(const FrameShape& frame) {
  const Copier up(frame.bytes(), cudaMemcpyHostToDevice);
  const Copier f32(2 * frame.bytes(), cudaMemcpyDeviceToHost);
  const Copier half_u8(frame.bytes() / 4, cudaMemcpyDeviceToHost);
  return {time_copies({&up}), time_copies({&f32}), time_copies({&half_u8}),
          time_copies({&up, &f32}), time_copies({&up, &half_u8})};
}

}  // namespace spectrad::bench
