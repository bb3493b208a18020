// A curve file, as text, .npy or bare values, in each way that the settings can ask for it.
#include <sys/mman.h>

#include <algorithm>
#include <cmath>

#include "common/base/descriptor.hpp"
#include "config/curves/curve_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void spectrad::fuzz::try_input(std::string_view bytes) {
  const Descriptor file(::memfd_create("curve", 0));
  require(::write(file.get(), bytes.data(), bytes.size()) >= 0);
  const std::string path = "/proc/self/fd/" + std::to_string(file.get());
  const config::CurveLength length{4, 3, "frame.samples is 4"};
  for (const config::CurveRequest& request : {config::CurveRequest{length},
                                              {length, {"1"}},
                                              {length, {"nm"}},
                                              {length, {}, {}, {}, "", "", 2},
                                              {length, {}, config::BinaryType::f32le},
                                              {length, {}, config::BinaryType::f64le}}) {
    try {
      for (const Curve& curve : config::read_curve_file(path, request)) {
        require(length.accepts(curve.size()));
        require(std::all_of(curve.begin(), curve.end(),
                            [](double value) { return std::isfinite(value); }));
      }
    } catch (const Error& refusal) {
      require(*refusal.what() != 0);
    }
  }
}
