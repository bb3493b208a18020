// Kernels that are compiled while the program runs.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include "spectrad/error.hpp"

struct CUctx_st;
struct CUfunc_st;
struct CUmod_st;

namespace spectrad::cuda {

/// The compiler has refused the source.
class CompileError : public Error {
 public:
  explicit CompileError(const std::string& log)
      : Error(Cause::unavailable, "NVRTC cannot compile the kernel: " + log), log_(log) {}

  /// The compiler's own message.
  const std::string& log() const { return log_; }

 private:
  std::string log_;
};

/// An entry point, `extern "C" __global__ void NAME(Arguments)`. Its Module must outlive its work.
class Kernel {
 public:
  /// It never allocates or waits, so a stream that is capturing may take it.
  template <class Arguments>
  void launch(dim3 grid, int threads, const Arguments& arguments, cudaStream_t stream) const {
    static_assert(std::is_trivially_copyable_v<Arguments>);
    launch(grid, threads, &arguments, sizeof arguments, stream);
  }

 private:
  friend class Module;

  void launch(dim3 grid, int threads, const void* arguments, std::size_t bytes,
              cudaStream_t stream) const;

  CUctx_st* context_ = nullptr;
  CUfunc_st* function_ = nullptr;
  int shared_bytes_ = 0;
};

/// A source's kernels, loaded on the GPU that is current when this is made.
class Module {
 public:
  /// Compiles the source, unless the cache has it. It may include the embedded headers.
  /// `architecture` is 72 for sm_72.
  Module(const std::string& source, int architecture);

  /// Each of its blocks gets `shared_bytes` of dynamic shared memory.
  Kernel kernel(const char* name, int shared_bytes = 0) const;

 private:
  CUctx_st* context_ = nullptr;
  std::shared_ptr<CUmod_st> module_;
};

}  // namespace spectrad::cuda
