// A fiber starts through <ucontext.h>, and from then on switches with the compiler's own setjmp and
// longjmp. swapcontext() would make a system call each time, and the C library's longjmp would make
// AddressSanitizer forget the red zones on the stack.
#include "tests/emulator/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdlib>
#include <new>

#include "tests/emulator/sanitizer.hpp"

namespace emulator {
namespace {

constexpr std::size_t kGuardBytes = 64 << 10;
constexpr std::size_t kStackBytes = 256 << 10;

Fiber* running_fiber = nullptr;

void announce_switch(void** state, const void* stack, std::size_t bytes) {
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(state, stack, bytes);
}

void confirm_switch(void* state, const void** stack_left, std::size_t* bytes) {
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(state, stack_left, bytes);
}

/// The compiler allows no longjmp in the function that holds the setjmp.
[[noreturn, gnu::noinline]] void jump(void** buffer) {
  __builtin_longjmp(buffer, 1);
}

/// Being noreturn keeps it from becoming a tail call, which would drop the frame with the setjmp.
[[noreturn, gnu::noinline]] void start(void (*function)(), const void* stack, std::size_t bytes) {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {const_cast<void*>(stack), 0, bytes};
  makecontext(&context, function, 0);
  setcontext(&context);
  std::abort();
}

}  // namespace

Fiber::Fiber(void (*body)())
    : body_(body),
      mapping_(::mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  ::mprotect(mapping_, kGuardBytes, PROT_NONE);
  own_.stack = static_cast<char*>(mapping_) + kGuardBytes;
  own_.stack_bytes = kStackBytes;
}

Fiber::~Fiber() {
  ::munmap(mapping_, kGuardBytes + kStackBytes);
}

void Fiber::resume() {
  running_fiber = this;
  switch_context(caller_, own_);
  confirm_switch(caller_.sanitizer_state, nullptr, nullptr);
}

void Fiber::suspend() {
  Fiber& self = *running_fiber;
  switch_context(self.own_, self.caller_);
  // Another of the host's threads may be the caller this time.
  confirm_switch(self.own_.sanitizer_state, &self.caller_.stack, &self.caller_.stack_bytes);
}

void Fiber::enter() {
  Fiber& self = *running_fiber;
  confirm_switch(nullptr, &self.caller_.stack, &self.caller_.stack_bytes);
  self.started_ = true;
  self.body_();
}

[[gnu::noinline]] void Fiber::switch_context(Context& from, Context& to) {
  if (__builtin_setjmp(from.jump_buffer) != 0) return;
  announce_switch(&from.sanitizer_state, to.stack, to.stack_bytes);
  if (running_fiber->started_) jump(to.jump_buffer);
  start(enter, to.stack, to.stack_bytes);
}

}  // namespace emulator
