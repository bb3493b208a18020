#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "pipeline/layout.hpp"
#include "pipeline/steps.hpp"

namespace spectrad::cuda {

/// The kernels that make a frame's magnitudes, on memory that the GPU can reach.
/// It may hold scratch space, so it serves one stream.
class Transform {
 public:
  virtual ~Transform() = default;

  /// Whether these steps read an input sample more than once.
  virtual bool rereads(const Steps& steps) const = 0;

  virtual void enqueue(const Steps& steps, const void* input, void* output,
                       cudaStream_t stream) = 0;
};

std::unique_ptr<Transform> make_fused_transform(const Layout& layout);
std::unique_ptr<Transform> make_cufft_transform(const Layout& layout);

inline std::unique_ptr<Transform> make_transform(EngineKind kind, const Layout& layout) {
  return kind == EngineKind::fused ? make_fused_transform(layout) : make_cufft_transform(layout);
}

}  // namespace spectrad::cuda
