#include "tests/emulator/block.hpp"

#include <kernel_language.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "tests/emulator/fiber.hpp"
#include "tests/emulator/sanitizer.hpp"

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace emulator {
namespace {

/// What a shuffle reads from a lane that takes no part. As a float it is NaN.
constexpr std::uint64_t kPoison = ~std::uint64_t{0};

enum class Wait { nothing, block_barrier, warp_barrier, shuffle };

struct GpuThread {
  std::unique_ptr<Fiber> fiber;  ///< Held from the thread's start to its end.
  bool ended = false;
  Wait wait = Wait::nothing;
  unsigned mask = 0;    ///< The lanes that it waits for.
  int source_lane = 0;  ///< The lane that its shuffle reads.
  std::uint64_t offered = 0;
  std::uint64_t received = 0;
};

/// One bit for each lane.
struct Warp {
  unsigned alive = 0;
  unsigned waiting = 0;  ///< At a barrier or a shuffle of the warp.
};

bool has_lane(unsigned mask, int lane) {
  return (mask >> lane & 1) != 0;
}

class Block;
thread_local Block* running_block = nullptr;

/// Threads that never wait all run on one fiber, in turn.
std::vector<std::unique_ptr<Fiber>> spare_fibers;

/// As on a GPU since Volta, no barrier or shuffle waits for a thread that has ended.
class Block {
 public:
  Block(const std::function<void()>& body, bool backwards)
      : body_(body),
        backwards_(backwards),
        alive_(static_cast<int>(blockDim.x * blockDim.y * blockDim.z)),
        threads_(alive_),
        warps_((alive_ + warpSize - 1) / warpSize) {
    for (int i = 0; i < alive_; ++i) warps_[i / warpSize].alive |= 1U << i % warpSize;
  }

  void run() {
    wake(0, alive_, [](int /*thread*/) { return true; });
    while (!ready_.empty()) {
      const int next = ready_.back();
      ready_.pop_back();
      resume(next);
    }
    if (alive_ == 0) return;
    // No thread can go on. One that is resumed all the same reports it, with its own stack trace.
    const auto stuck = std::find_if(threads_.begin(), threads_.end(),
                                    [](const GpuThread& thread) { return !thread.ended; });
    resume(static_cast<int>(stuck - threads_.begin()));
  }

  int lane() const { return current_ % warpSize; }

  void wait_for_block() {
    threads_[current_].wait = Wait::block_barrier;
    ++at_block_barrier_;
    release_block();
    suspend();
  }

  std::uint64_t wait_for_warp(Wait wait, unsigned mask, int source_lane, std::uint64_t offered) {
    if (!has_lane(mask, lane())) kernel_fault("the mask %#x leaves out the caller", mask);
    GpuThread& thread = threads_[current_];
    thread.wait = wait;
    thread.mask = mask;
    thread.source_lane = source_lane;
    thread.offered = offered;
    warps_[current_ / warpSize].waiting |= 1U << lane();
    release_warp(current_ / warpSize, wait, mask);
    suspend();
    return thread.received;
  }

 private:
  /// Not inlined, so that the address of running_block is found anew on each of the host's threads.
  [[gnu::noinline]] static void run_current_thread() {
    running_block->body_();
    running_block->end_current_thread();
  }

  static void serve_threads() {
    for (;;) {
      run_current_thread();
      Fiber::suspend();
    }
  }

  void resume(int index) {
    GpuThread& thread = threads_[index];
    if (!thread.fiber) {
      if (spare_fibers.empty()) spare_fibers.push_back(std::make_unique<Fiber>(serve_threads));
      thread.fiber = std::move(spare_fibers.back());
      spare_fibers.pop_back();
    }
    current_ = index;
    threadIdx = {index % blockDim.x, index / blockDim.x % blockDim.y,
                 index / (blockDim.x * blockDim.y)};
    thread.fiber->resume();
    if (thread.ended) spare_fibers.push_back(std::move(thread.fiber));
  }

  void suspend() {
    Fiber::suspend();
    if (threads_[current_].wait == Wait::nothing) return;
    kernel_fault("this barrier or shuffle can never complete: other threads wait elsewhere");
  }

  void end_current_thread() {
    const int warp = current_ / warpSize;
    threads_[current_].ended = true;
    warps_[warp].alive &= ~(1U << lane());
    --alive_;
    release_block();
    for (int other = 0; other < warpSize && warps_[warp].waiting != 0; ++other) {
      if (!has_lane(warps_[warp].waiting, other)) continue;
      const GpuThread& waiter = threads_[warp * warpSize + other];
      release_warp(warp, waiter.wait, waiter.mask);
    }
  }

  void release_block() {
    if (at_block_barrier_ < alive_) return;
    at_block_barrier_ = 0;
    wake(0, static_cast<int>(threads_.size()), [&](int i) { return !threads_[i].ended; });
  }

  /// Lets the lanes of `mask` go on, if all of them wait for the same thing.
  void release_warp(int warp, Wait wait, unsigned mask) {
    const unsigned lanes = mask & warps_[warp].alive;
    if ((lanes & ~warps_[warp].waiting) != 0) return;
    const int first = warp * warpSize;
    for (int i = 0; i < warpSize; ++i) {
      if (!has_lane(lanes, i)) continue;
      GpuThread& thread = threads_[first + i];
      if (thread.wait != wait || thread.mask != mask) return;
      const int source = thread.source_lane;
      thread.received = has_lane(lanes, source) ? threads_[first + source].offered : kPoison;
    }
    warps_[warp].waiting &= ~lanes;
    wake(first, warpSize, [&](int i) { return has_lane(lanes, i - first); });
  }

  template <class Chosen>
  void wake(int first, int count, Chosen chosen) {
    for (int i = 0; i < count; ++i) {
      const int index = first + (backwards_ ? i : count - 1 - i);
      if (!chosen(index)) continue;
      threads_[index].wait = Wait::nothing;
      ready_.push_back(index);
    }
  }

  const std::function<void()>& body_;
  bool backwards_;
  int alive_;
  int at_block_barrier_ = 0;
  int current_ = 0;
  std::vector<GpuThread> threads_;
  std::vector<Warp> warps_;
  std::vector<int> ready_;  // the last runs first, so that one warp gets far ahead of the others
};

/// The lane that a shuffle reads. A warp is cut into groups of `width` lanes.
int source_of(Shuffle kind, int lane, int operand, int width) {
  const int first = lane / width * width;
  const int end = first + width;
  operand &= warpSize - 1;
  switch (kind) {
    case Shuffle::index: return first + operand % width;
    case Shuffle::up: return lane - operand >= first ? lane - operand : lane;
    case Shuffle::down: return lane + operand < end ? lane + operand : lane;
    case Shuffle::butterfly: return (lane ^ operand) < end ? lane ^ operand : lane;
  }
  return lane;
}

}  // namespace

void run_block(const std::function<void()>& thread, bool backwards) {
  Block block(thread, backwards);
  running_block = &block;
  block.run();
  running_block = nullptr;
}

bool in_kernel() {
  return running_block != nullptr;
}

void kernel_fault(const char* format, ...) {
  std::fprintf(stderr, "emulated GPU, block (%u, %u, %u), thread (%u, %u, %u): ", blockIdx.x,
               blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
  std::va_list arguments;
  va_start(arguments, format);
  std::vfprintf(stderr, format, arguments);
  va_end(arguments);
  std::fputc('\n', stderr);
  if (__sanitizer_print_stack_trace) __sanitizer_print_stack_trace();
  std::_Exit(EXIT_FAILURE);
}

std::uint64_t shuffle_bits(Shuffle kind, unsigned mask, std::uint64_t bits, int operand,
                           int width) {
  if (width < 1 || warpSize % width != 0) kernel_fault("a shuffle cannot be %d wide", width);
  const int source = source_of(kind, running_block->lane(), operand, width);
  return running_block->wait_for_warp(Wait::shuffle, mask, source, bits);
}

}  // namespace emulator

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  emulator::running_block->wait_for_block();
}

void __syncwarp(unsigned mask) {  // NOLINT(bugprone-reserved-identifier)
  emulator::running_block->wait_for_warp(emulator::Wait::warp_barrier, mask, 0, 0);
}
