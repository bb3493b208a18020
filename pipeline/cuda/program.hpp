#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "pipeline/cuda/compile/module.hpp"
#include "pipeline/cuda/kernel_plan.hpp"

namespace spectrad::cuda {

class Cufft;

/// Makes each row of the summed output from `average` lines, in so many parts.
void set_average(Arguments& arguments, int average, int parts);

/// The kernels that take a job's lines from their samples to their stores, compiled and loaded on
/// the current GPU.
class Program {
 public:
  Program(const KernelPlan& plan, const std::string& source, const Target& target);

  const KernelPlan& plan() const { return plan_; }

  /// It sets the arguments that depend on the plan alone. The cufft engine needs `cufft`.
  void launch(Arguments arguments, const Cufft* cufft, cudaStream_t stream) const;

 private:
  int shares_for(const Arguments& arguments) const;
  void launch_around_cufft(Arguments arguments, const Cufft& cufft, cudaStream_t stream) const;

  KernelPlan plan_;
  int multiprocessors_;
  Module module_;
  Kernel frame_means_;
  Kernel line_means_;
  Kernel transform_;
  Kernel window_;
  Kernel store_;
  Buffer pass_twiddles_{nullptr, nullptr};
  Buffer split_twiddles_{nullptr, nullptr};
};

/// The programs that a layout has needed lately. Any thread may use it.
class Programs {
 public:
  /// It compiles only if the plan or the code is new, and holds no lock meanwhile. Code that does
  /// not compile is a bad setting.
  std::shared_ptr<const Program> get(const KernelPlan& plan, const OwnCode& code,
                                     const Target& target);

 private:
  struct Entry {
    std::string source;
    std::shared_ptr<const Program> program;
  };

  std::shared_ptr<const Program> find(const std::string& source);

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest to be used comes first.
};

}  // namespace spectrad::cuda
