#pragma once

#include <initializer_list>
#include <optional>

#include "common/base/descriptor.hpp"

namespace spectrad {

/// Turns signals into something to read. Make it before any other thread, so that all inherit the
/// mask. The signals stay blocked afterwards: one that comes during the exit must not spoil it.
class Signals {
 public:
  explicit Signals(std::initializer_list<int> numbers);

  /// The next signal that has come, without waiting.
  std::optional<int> take() const;
  int fd() const { return fd_.get(); }

 private:
  Descriptor fd_;
};

}  // namespace spectrad
