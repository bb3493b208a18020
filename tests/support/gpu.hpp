#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "pipeline/engine.hpp"

namespace spectrad::test {

/// For SetUp(). With no GPU the test is skipped, or fails if SPECTRAD_REQUIRE_GPU is 1.
inline void require_gpu() {
  if (const auto obstacle = gpu_obstacle()) {
    ASSERT_STRNE(std::getenv("SPECTRAD_REQUIRE_GPU"), "1") << obstacle->why;
    GTEST_SKIP() << obstacle->why;
  }
}

}  // namespace spectrad::test
