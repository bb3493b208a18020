// Owners for what FFTW hands out.
#pragma once

#include <fftw3.h>

#include <memory>
#include <new>
#include <type_traits>

#include "common/base/errors.hpp"
#include "pipeline/complex.hpp"

namespace spectrad::cpu {

using Plan = std::unique_ptr<std::remove_pointer_t<fftwf_plan>, void (*)(fftwf_plan)>;

/// Owns the plan that `planner` makes. FFTW's planner is not thread-safe by itself, and the program
/// around us may use it too, so FFTW is asked to take its own lock.
template <class Planner>
Plan make_plan(Planner planner) {
  fftwf_make_planner_thread_safe();
  const fftwf_plan plan = planner();
  if (plan == nullptr) throw unavailable("FFTW cannot plan this transform");
  return {plan, fftwf_destroy_plan};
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
