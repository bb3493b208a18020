#pragma once

#include "pipeline/cuda/runtime.hpp"

namespace spectrad::cuda {

using Graph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

/// Records what `enqueue` puts on the stream, without running it, for cudaGraphLaunch().
template <class Enqueue>
Graph capture(cudaStream_t stream, Enqueue enqueue) {
  const auto end_capture = [&] {
    cudaGraph_t recorded = nullptr;
    SPECTRAD_CHECK(cudaStreamEndCapture(stream, &recorded));
    return std::unique_ptr<CUgraph_st, cudaError_t (*)(cudaGraph_t)>(recorded, cudaGraphDestroy);
  };
  SPECTRAD_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  try {
    enqueue();
  } catch (const std::exception&) {
    end_capture();
    throw;
  }
  cudaGraphExec_t graph = nullptr;
  SPECTRAD_CHECK(cudaGraphInstantiateWithFlags(&graph, end_capture().get(), 0));
  return {graph, cudaGraphExecDestroy};
}

}  // namespace spectrad::cuda
