// A curve file, as text or as .npy.
#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "common/base/descriptor.hpp"
#include "config/curve_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void spectrad::fuzz::try_input(std::string_view bytes) {
  constexpr int kSamples = 4;
  const Descriptor file(::memfd_create("curve", 0));
  require(::write(file.get(), bytes.data(), bytes.size()) >= 0);
  const Curve curve =
      config::read_curve_file("/proc/self/fd/" + std::to_string(file.get()), kSamples);
  require(curve.size() == kSamples);
  require(
      std::all_of(curve.begin(), curve.end(), [](double value) { return std::isfinite(value); }));
}
