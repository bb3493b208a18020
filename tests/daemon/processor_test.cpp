#include "daemon/core/processor.hpp"

#include <future>

#include "common/base/errors.hpp"
#include "tests/support/support.hpp"

namespace spectrad {
namespace {

constexpr int kLanes = 3;

/// Finishes each frame, known by its first byte, only when the test says so.
class GatedEngine final : public Engine {
 public:
  EngineKind kind() const override { return EngineKind::fused; }
  std::string description() const override { return "gated"; }
  int lanes() const override { return kLanes; }
  Buffer allocate(std::size_t bytes) const override { return allocate_host(bytes); }

  EngineTimes process(int /*lane*/, const Job& job) override {
    ++entered;
    gates[std::to_integer<int>(*job.spectra)].get_future().get();
    *job.results[0] = *job.spectra;
    return {};
  }

  std::array<std::promise<void>, kLanes> gates;
  std::atomic<int> entered{0};
};

template <class Condition>
bool eventually(Condition condition) {
  const Deadline deadline = after(Seconds(30));
  while (!condition() && Clock::now() < deadline) std::this_thread::yield();
  return condition();
}

class ProcessorTest : public testing::Test {
 protected:
  ProcessorTest() {
    resources.engine = std::make_unique<GatedEngine>();
    resources.spectra = std::make_unique<SlotPool>(engine(), kLanes, 4);
    resources.results.push_back(std::make_unique<SlotPool>(engine(), kLanes, 8));
    Settings settings;
    resources.layout = Layout::plain({1, 2});
    settings.tuning.window = {1, 1};
    processor.emplace(
        resources, settings, metrics,
        [this](const ProcessedFrame& frame) {
          delivered.push_back(std::to_integer<int>(*frame.results[0].slot->data()));
        },
        [this](const std::exception_ptr&) { ++failures; });
    for (int number = 0; number < kLanes; ++number) {
      Lease slot = resources.spectra->try_acquire();
      *slot->data() = static_cast<std::byte>(number);
      processor->submit({{}, slot});
    }
  }

  GatedEngine& engine() const { return static_cast<GatedEngine&>(*resources.engine); }

  Resources resources;
  Metrics metrics;
  std::vector<int> delivered;
  std::atomic<int> failures{0};
  std::optional<Processor> processor;
};

TEST_F(ProcessorTest, OverlapsFramesAndDeliversThemInOrder) {
  EXPECT_TRUE(eventually([&] { return engine().entered == kLanes; }));
  EXPECT_EQ(resources.spectra->try_acquire(), nullptr);
  engine().gates[2].set_value();
  engine().gates[1].set_value();
  EXPECT_TRUE(eventually([&] { return metrics.processed == 2; }));
  EXPECT_FALSE(processor->drained());

  engine().gates[0].set_value();
  ASSERT_TRUE(eventually([&] { return processor->drained(); }));
  EXPECT_EQ(delivered, (std::vector{0, 1, 2}));
  EXPECT_FALSE(wait_for(-1, 0, &resources.spectra->freed(), Clock::now()).timed_out());
}

TEST_F(ProcessorTest, AFrameIsOverdueOnlyWhileItIsInTheEngine) {
  EXPECT_TRUE(eventually([&] { return processor->overdue(Seconds(0)); }));
  EXPECT_FALSE(processor->overdue(Seconds(3600)));
  for (auto& gate : engine().gates) gate.set_value();
  EXPECT_TRUE(eventually([&] { return processor->drained(); }));
  EXPECT_FALSE(processor->overdue(Seconds(0)));
}

TEST_F(ProcessorTest, DeliversNothingAfterTheEngineFails) {
  EXPECT_TRUE(eventually([&] { return engine().entered == kLanes; }));
  engine().gates[1].set_value();
  engine().gates[0].set_exception(std::make_exception_ptr(fault("broken")));
  engine().gates[2].set_exception(std::make_exception_ptr(fault("broken too")));
  EXPECT_TRUE(eventually([&] { return processor->drained(); }));
  processor.reset();
  EXPECT_EQ(failures, 1);
  EXPECT_TRUE(delivered.empty());
}

}  // namespace
}  // namespace spectrad
