#pragma once

#include "pipeline/engine.hpp"

namespace spectrad::cpu {

/// One lane, whose frame is divided among `threads` (0: one for each core).
std::unique_ptr<Engine> make_engine(const Layout& layout, int threads);

}  // namespace spectrad::cpu
