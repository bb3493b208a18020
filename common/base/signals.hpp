#pragma once

#include <initializer_list>
#include <optional>

#include "common/base/descriptor.hpp"

namespace spectrad {

/// Delivers signals through a descriptor. Make it before any other thread, so that all inherit the
/// mask. The signals stay blocked afterwards, so that a late one cannot change the exit code.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers);

  /// Returns the next pending signal, without waiting.
  std::optional<int> take() const;
  int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
};

}  // namespace spectrad
