// The threads of one block: in what order they run, and how they wait for each other.
#pragma once

#include <functional>

namespace emulator {

/// Runs `thread` for each thread of the block that blockDim and blockIdx describe. Each goes as far
/// as it can before the next starts, from the first to the last or `backwards`, so that a missing
/// barrier gives a wrong result.
void run_block(const std::function<void()>& thread, bool backwards);

/// Whether the caller is one of a kernel's threads.
bool in_kernel();

/// Prints what the kernel's current thread did wrong, and where, and ends the program.
[[noreturn, gnu::format(printf, 1, 2)]] void kernel_fault(const char* format, ...);

}  // namespace emulator
