// What the emulator asks of AddressSanitizer. Each function is null in a program without it.
#pragma once

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** state, const void* stack,
                                                  std::size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* state, const void** stack_left,
                                                   std::size_t* bytes);
[[gnu::weak]] void __sanitizer_print_stack_trace();
[[gnu::weak]] const char* __asan_locate_address(void* address, char* name, std::size_t name_bytes,
                                                void** start, std::size_t* bytes);
}
// NOLINTEND(bugprone-reserved-identifier)
