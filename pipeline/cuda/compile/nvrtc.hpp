#pragma once

#include <string>
#include <vector>

#include "pipeline/cuda/compile/kernel_cache.hpp"

namespace spectrad::cuda {

/// NVIDIA's run-time compiler. It needs no GPU or driver.
///
/// The library is not linked, so that the programs start without it. It is the one that
/// SPECTRAD_NVRTC names, or else that of the toolkit's major version, which PyTorch or CuPy may
/// have loaded already. It stays loaded, so only the first of these objects takes time to make.
class Nvrtc {
 public:
  /// Throws an Error if the library cannot be loaded.
  Nvrtc();

  /// "11.4"
  std::string version() const;

  /// `architecture` is 72 for sm_72.
  bool compiles_for(int architecture) const;

  /// Returns the source's cubin, from the cache if that has it. Throws a CompileError if the source
  /// is at fault.
  std::string compile(const std::string& source, int architecture, const KernelCache& cache) const;

 private:
  std::vector<std::string> options_for(int architecture) const;
  std::string run(const std::string& source, const std::vector<std::string>& options) const;

  void* library_;
  int major_ = 0;
  int minor_ = 0;
  std::string build_;  ///< Tells apart two libraries of one version, such as a patch release.
};

}  // namespace spectrad::cuda
