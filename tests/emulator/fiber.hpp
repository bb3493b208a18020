#pragma once

#include <cstddef>

namespace emulator {

/// A call that can be suspended, on a stack of its own. One fiber runs at a time in the process.
class Fiber {
 public:
  /// `body` starts at the first resume(), and must never return.
  explicit Fiber(void (*body)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the fiber until it calls suspend().
  void resume();
  static void suspend();

 private:
  /// A stack, and where its code goes on.
  struct Context {
    void* jump_buffer[5]{};
    const void* stack = nullptr;
    std::size_t stack_bytes = 0;
    void* sanitizer_state = nullptr;
  };

  static void enter();
  static void switch_context(Context& from, Context& to);

  void (*body_)();
  void* mapping_;
  bool started_ = false;
  Context own_;
  Context caller_;
};

}  // namespace emulator
