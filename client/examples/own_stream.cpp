// own_stream SETTINGS.yaml SPECTRA.raw RESULT.raw
//
// Runs the pipeline on this program's own CUDA stream and GPU memory, as a program would whose
// frames are on the GPU already. Here one frame gets there from a file.
#include <cuda_runtime_api.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <spectrad/pipeline.hpp>
#include <stdexcept>
#include <string>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

using GpuMemory = std::unique_ptr<void, decltype(&cudaFree)>;
using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

GpuMemory allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return {memory, cudaFree};
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: own_stream SETTINGS.yaml SPECTRA.raw RESULT.raw");
  spectrad::Pipeline pipeline(read_file(argv[1]));
  if (!pipeline.device()) throw std::runtime_error("the pipeline has no GPU");
  const std::string frame = read_file(argv[2]);
  if (frame.size() != pipeline.spectra_bytes()) throw std::runtime_error("that is not one frame");
  const spectrad::ResultShape shape = pipeline.result_shape();
  std::string result(shape.rows * shape.row_bytes, '\0');

  check(cudaSetDevice(*pipeline.device()));
  const Stream stream = make_stream();
  const GpuMemory gpu_frame = allocate(frame.size());
  const GpuMemory gpu_result = allocate(result.size());

  check(cudaMemcpyAsync(gpu_frame.get(), frame.data(), frame.size(), cudaMemcpyHostToDevice,
                        stream.get()));
  pipeline.enqueue(gpu_frame.get(), 0, gpu_result.get(), 0, stream.get());
  // Kernels of your own could follow here, on the same stream.
  check(cudaMemcpyAsync(result.data(), gpu_result.get(), result.size(), cudaMemcpyDeviceToHost,
                        stream.get()));
  check(cudaStreamSynchronize(stream.get()));

  if (!(std::ofstream(argv[3], std::ios::binary) << result << std::flush)) {
    throw std::runtime_error(std::string("cannot write ") + argv[3]);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
