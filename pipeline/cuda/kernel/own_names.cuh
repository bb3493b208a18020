// What the user's code sees. It lies in the namespace `own`, behind its parameters.
#pragma once

namespace spectrad::cuda {

struct At {
  int index;
  int line;
  int channel;
};

/// A parameter that acts as a `const float*`. Indexing it tells the compiler that no store changes
/// the curve, so that its loads overlap.
struct CurveParameter {
  __forceinline__ float operator[](long index) const { return __ldg(values + index); }
  __forceinline__ operator const float*() const { return values; }

  const float* values;
};

/// A function of the user's hides the one of the same name here.
namespace left_out {

template <class Value>
struct Unchanged {
  __forceinline__ operator Value() const { return value; }
  Value value;
};

template <class Value>
__forceinline__ Unchanged<Value> sample(Value x, At /*at*/) {
  return {x};
}

__forceinline__ Unchanged<float2> bin(float2 z, At /*at*/) {
  return {z};
}

}  // namespace left_out
}  // namespace spectrad::cuda

namespace own {
using spectrad::cuda::At;
using namespace spectrad::cuda::left_out;
}  // namespace own
