#pragma once

#include "pipeline/cuda/program.hpp"

namespace spectrad::cuda {

/// A copy of some Tables in the GPU's memory, with the program that reads it. Chain::load() fills
/// it.
class DeviceTables {
 public:
  explicit DeviceTables(const Layout& layout);

  bool holds(const std::shared_ptr<const Tables>& tables) const { return tables == host_; }

  /// Overwrites the copy, which no kernel may be reading. It is whole when this returns, for any
  /// stream.
  void load(std::shared_ptr<const Tables> tables, std::shared_ptr<const Program> program,
            cudaStream_t stream);

  const Tables& host() const { return *host_; }
  const Program& program() const { return *program_; }
  /// Those that come from the tables.
  const Arguments& arguments() const { return arguments_; }

  /// Whether any kernel, or two between them, touch a byte of the input more than once.
  bool rereads_input() const { return !sides.empty() || program_->plan().rereads_input(); }
  /// What the address and the pitch of the input's lines must be multiples of.
  int input_alignment() const;

  std::vector<DeviceTables> sides;  ///< One for each of the layout's side jobs.

 private:
  std::size_t capacity_;
  Buffer block_;
  Arguments arguments_{};
  std::shared_ptr<const Tables> host_;
  std::shared_ptr<const Program> program_;
};

}  // namespace spectrad::cuda
