#pragma once

/// Begins the function that the linker's --wrap puts in the place of `name`, which stays at hand as
/// __real_name.
// NOLINTBEGIN(bugprone-macro-parentheses): Result is a type
#define SPECTRAD_WRAP(Result, name, ...)   \
  extern "C" decltype(name) __real_##name; \
  extern "C" Result __wrap_##name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
