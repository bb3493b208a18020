// What NVRTC gives every source without being asked, and the standard headers that kernels include.
#include <emulated_half2.h>
#include <kernel_language.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#undef __global__
#define __global__ __attribute__((visibility("default")))
