#pragma once

#include <algorithm>
#include <initializer_list>

#include "pipeline/output.hpp"

namespace spectrad {

/// One value for each output. It needs no allocation.
template <class Value>
class PerOutput {
 public:
  PerOutput() = default;
  explicit PerOutput(int size) : size_(size) {}
  PerOutput(std::initializer_list<Value> values) {
    for (const Value& value : values) push_back(value);
  }

  void push_back(const Value& value) { values_[size_++] = value; }

  int size() const { return size_; }
  const Value& operator[](int index) const { return values_[index]; }
  Value& operator[](int index) { return values_[index]; }
  const Value* begin() const { return values_; }
  const Value* end() const { return values_ + size_; }

 private:
  int size_ = 0;
  Value values_[kMaxOutputs]{};
};

using Outputs = PerOutput<Output>;

inline bool all_plain(const Outputs& outputs) {
  return std::all_of(outputs.begin(), outputs.end(),
                     [](const Output& output) { return output.is_plain(); });
}

}  // namespace spectrad
