// Runs the tests, and fails any that skips unexpectedly. tests/conftest.py states the rule.
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

bool is_expected(const std::string& kind) {
  const char* const require_gpu = std::getenv("SPECTRAD_REQUIRE_GPU");
  if (kind == "gpu" && require_gpu != nullptr && require_gpu == std::string("1")) return false;
  const char* const expected = std::getenv("SPECTRAD_EXPECTED_SKIPS");
  return expected == nullptr ||
         (' ' + std::string(expected) + ' ').find(' ' + kind + ' ') != std::string::npos;
}

class SkipChecker final : public testing::EmptyTestEventListener {
 public:
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    if (!result.Skipped()) return;
    std::string reason;
    for (int index = 0; index < result.total_part_count(); ++index) {
      const testing::TestPartResult& part = result.GetTestPartResult(index);
      if (part.skipped()) reason = part.message();
    }
    // GoogleTest 1.10 puts a line of its own before the reason.
    const std::string preamble = "Skipped\n";
    if (reason.rfind(preamble, 0) == 0) reason.erase(0, preamble.size());
    const std::string kind = reason.substr(0, reason.find(':'));
    if (!is_expected(kind.empty() ? "unnamed" : kind)) {
      ADD_FAILURE() << "This skip is not expected: " << reason;
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  // Compiled kernels are kept in the build folder, and not in the user's own cache.
  const auto build = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  ::setenv("CACHE_DIRECTORY", (build / "cache").c_str(), 1);
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new SkipChecker);  // The list owns it.
  return RUN_ALL_TESTS();
}
