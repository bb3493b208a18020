#pragma once

#include "pipeline/engine.hpp"

namespace spectrad::cuda {

/// Why no GPU can be used, or nothing if one can.
std::optional<std::string> obstacle();

std::unique_ptr<Engine> make_engine(const Layout& layout, const EngineOptions& options);

}  // namespace spectrad::cuda
