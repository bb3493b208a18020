// Owners for what FFTW hands out.
#pragma once

#include <fftw3.h>

#include <memory>
#include <mutex>
#include <new>
#include <type_traits>

#include "common/base/errors.hpp"
#include "pipeline/complex.hpp"

namespace spectrad::cpu {

using Plan = std::unique_ptr<std::remove_pointer_t<fftwf_plan>, void (*)(fftwf_plan)>;

/// FFTW's planner is one for the whole process, and is not thread-safe.
inline std::unique_lock<std::mutex> lock_planner() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

/// Owns the plan that `planner` makes.
template <class Planner>
Plan make_plan(Planner planner) {
  const auto destroy = [](fftwf_plan unwanted) {
    const auto destroying = lock_planner();
    fftwf_destroy_plan(unwanted);
  };
  const auto planning = lock_planner();
  Plan plan(planner(), destroy);
  if (!plan) throw unavailable("FFTW cannot plan this transform");
  return plan;
}

/// Zeroed, and aligned as FFTW's vector code wants it.
template <class Value>
class Array {
 public:
  explicit Array(std::size_t count)
      : values_(static_cast<Value*>(fftwf_malloc(count * sizeof(Value))), fftwf_free) {
    if (!values_) throw std::bad_alloc();
    std::uninitialized_value_construct_n(values_.get(), count);
  }

  Value* get() const { return values_.get(); }

 private:
  std::unique_ptr<Value, void (*)(void*)> values_;
};

inline fftwf_complex* as_fftw(const Array<Complex>& array) {
  return reinterpret_cast<fftwf_complex*>(array.get());
}

}  // namespace spectrad::cpu
