// The emulated runtime refuses what a real one would, so that the engines' tests can rely on it.
#include <future>

#include "tests/emulator/support.hpp"

namespace emulator {
namespace {

__global__ void count(int* counter) {
  ++*counter;
}

class Runtime : public testing::Test {
 protected:
  Runtime() {
    EXPECT_EQ(cudaStreamCreate(&stream_), cudaSuccess);
    EXPECT_EQ(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), cudaSuccess);
    EXPECT_EQ(cudaMemset(counter_.get(), 0, sizeof(int)), cudaSuccess);
  }

  ~Runtime() override {
    cudaSetDevice(0);
    cudaEventDestroy(event_);
    cudaStreamDestroy(stream_);
  }

  cudaError_t count_on(cudaStream_t stream) { return start(count, 1, 1, counter_.get(), stream); }
  int counted() const { return download(counter_, 1)[0]; }

  cudaStream_t stream_ = nullptr;
  cudaEvent_t event_ = nullptr;
  DeviceArray<int> counter_ = device_array<int>(1);
};

TEST_F(Runtime, KeepsItsDevicesApart) {
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  EXPECT_EQ(count_on(stream_), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(count_on(nullptr), cudaErrorInvalidValue);  // the counter is on device 0
  EXPECT_EQ(cudaEventRecord(event_), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(std::async(std::launch::async, [&] { return count_on(stream_); }).get(), cudaSuccess);
  EXPECT_EQ(counted(), 1);
  EXPECT_EQ(cudaSetDevice(2), cudaErrorInvalidDevice);
}

TEST_F(Runtime, TellsTheHostsMemoryFromItsOwn) {
  int pageable = 0;
  EXPECT_EQ(start(count, 1, 1, &pageable), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(&pageable, counter_.get(), 4, cudaMemcpyHostToDevice),
            cudaErrorInvalidValue);
  ASSERT_EQ(cudaHostRegister(&pageable, sizeof pageable, cudaHostRegisterMapped), cudaSuccess);
  EXPECT_EQ(start(count, 1, 1, &pageable), cudaSuccess);
  EXPECT_EQ(pageable, 1);
  EXPECT_EQ(cudaHostUnregister(&pageable), cudaSuccess);
}

TEST_F(Runtime, RefusesALaunchOutsideTheLimits) {
  EXPECT_EQ(start(count, 0, 1, counter_.get()), cudaErrorInvalidConfiguration);
  EXPECT_EQ(start(count, {1, 65536}, 1, counter_.get()), cudaErrorInvalidConfiguration);
  EXPECT_EQ(start(count, 1, {32, 33}, counter_.get()), cudaErrorInvalidConfiguration);
}

TEST_F(Runtime, RunsCapturedWorkOnlyWhenItsGraphIsLaunched) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_EQ(count_on(stream_), cudaSuccess);
  ASSERT_EQ(cudaStreamEndCapture(stream_, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiateWithFlags(&executable, graph, 0), cudaSuccess);
  cudaGraphDestroy(graph);
  EXPECT_EQ(counted(), 0);
  for (int i = 0; i < 2; ++i) EXPECT_EQ(cudaGraphLaunch(executable, stream_), cudaSuccess);
  EXPECT_EQ(counted(), 2);
  cudaGraphExecDestroy(executable);
}

TEST_F(Runtime, SpoilsACaptureThatAllocatesOrWaits) {
  const auto survives = [&](const std::function<cudaError_t()>& call) {
    EXPECT_EQ(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal), cudaSuccess);
    const bool allowed = call() == cudaSuccess;
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream_, &graph) == cudaSuccess, allowed);
    cudaGraphDestroy(graph);
    return allowed;
  };
  void* memory = nullptr;
  ASSERT_EQ(cudaEventRecord(event_, stream_), cudaSuccess);
  EXPECT_FALSE(survives([&] { return cudaMalloc(&memory, 1); }));
  EXPECT_FALSE(survives([&] { return cudaStreamSynchronize(stream_); }));
  EXPECT_FALSE(survives([&] { return cudaEventSynchronize(event_); }));
  EXPECT_FALSE(survives([&] { return cudaStreamWaitEvent(stream_, event_); }));
  EXPECT_TRUE(
      survives([&] { return cudaStreamWaitEvent(stream_, event_, cudaEventWaitExternal); }));
}

}  // namespace
}  // namespace emulator
