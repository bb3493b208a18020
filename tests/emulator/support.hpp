#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace emulator {

template <class Value>
using DeviceArray = std::unique_ptr<Value, cudaError_t (*)(void*)>;

template <class Value>
DeviceArray<Value> device_array(std::size_t count) {
  Value* values = nullptr;
  EXPECT_EQ(cudaMalloc(&values, count * sizeof(Value)), cudaSuccess);
  return {values, cudaFree};
}

template <class Value>
std::vector<Value> download(const DeviceArray<Value>& array, std::size_t count) {
  std::vector<Value> values(count);
  EXPECT_EQ(cudaMemcpy(values.data(), array.get(), count * sizeof(Value), cudaMemcpyDeviceToHost),
            cudaSuccess);
  return values;
}

template <class Value>
cudaError_t start(void (*kernel)(Value*), dim3 grid, dim3 block, Value* values,
                  cudaStream_t stream = nullptr) {
  void* arguments[]{static_cast<void*>(&values)};
  return cudaLaunchKernel(kernel, grid, block, arguments, 0, stream);
}

}  // namespace emulator
