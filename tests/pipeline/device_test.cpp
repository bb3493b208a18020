#include "pipeline/cuda/device.hpp"

#include "tests/support/support.hpp"

namespace spectrad::cuda {
namespace {

TEST(ChooseMemory, GoesByTheDevicesAttributes) {
  Device device{"a GPU", 72, 8, true, true, true, false};
  EXPECT_EQ(choose_memory(device, MemoryMode::automatic), MemoryMode::mapped);
  EXPECT_EQ(choose_memory(device, MemoryMode::managed), MemoryMode::managed);
  device.integrated = false;
  EXPECT_EQ(choose_memory(device, MemoryMode::automatic), MemoryMode::pinned);
  device.has_managed_memory = false;
  EXPECT_TRUE(test::mentions(test::error_of([&] { choose_memory(device, MemoryMode::managed); }),
                             {"pipeline.memory", "a GPU"}));
}

}  // namespace
}  // namespace spectrad::cuda
