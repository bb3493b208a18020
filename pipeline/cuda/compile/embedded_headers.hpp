#pragma once

#include <vector>

namespace spectrad::cuda {

struct EmbeddedHeader {
  const char* name;  ///< As an #include gives it.
  const char* text;
};

/// The files that a kernel's source may include. pipeline/CMakeLists.txt lists them.
std::vector<EmbeddedHeader> embedded_headers();

}  // namespace spectrad::cuda
