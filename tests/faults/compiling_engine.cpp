// A test steers this engine's prepare() through files in the daemon's working folder.
#include <filesystem>
#include <fstream>
#include <thread>

#include "common/base/errors.hpp"
#include "tests/faults/faults.hpp"

namespace spectrad::test {
namespace {

class CompilingEngine final : public Wrapper {
 public:
  using Wrapper::Wrapper;

  /// Writes the code and its parameters to `compiled`, and waits while there is a file `hold`. It
  /// fails for a window that begins with 1 while there is a file `fail`, and at "#error".
  void prepare(const Tables& tables) override {
    std::ofstream("compiled.new") << describe(tables.code());
    std::filesystem::rename("compiled.new", "compiled");
    while (std::filesystem::exists("hold")) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    if (std::filesystem::exists("fail") && tables.steps().halved_window[0] == 0.5F) {
      throw unavailable("the compiler gave up");
    }
    if (tables.code().text.find("#error") != std::string::npos) {
      throw bad_settings("pipeline.code: {} does not compile", tables.code().file);
    }
  }

 private:
  static std::string describe(const OwnCode& code) {
    std::string text = code.text;
    for (const CodeParameter& parameter : code.parameters) {
      text += fmt::format(" {}={:g}", parameter.name, parameter.values.back());
    }
    return text;
  }
};

}  // namespace

std::unique_ptr<Engine> make_compiling_engine(const Layout& layout) {
  return std::make_unique<CompilingEngine>(make_engine(layout, {Backend::cpu}));
}

}  // namespace spectrad::test
