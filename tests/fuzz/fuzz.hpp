// Each target may refuse its input with an Error. Any other exception, a sanitizer's finding or a
// failed require() is a bug.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "spectrad/error.hpp"

namespace spectrad::fuzz {

void try_input(std::string_view bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace spectrad::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): a target is one source file
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  spectrad::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const spectrad::Error& refusal) {
  spectrad::fuzz::require(*refusal.what() != 0);
  return 0;
}
