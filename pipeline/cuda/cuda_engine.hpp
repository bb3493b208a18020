#pragma once

#include "pipeline/engine.hpp"

namespace spectrad::cuda {

std::optional<Obstacle> obstacle(int index);

std::unique_ptr<Engine> make_engine(const Layout& layout, const EngineOptions& options);

}  // namespace spectrad::cuda
