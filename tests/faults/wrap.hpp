#pragma once

/// Begins the function that the linker's --wrap puts in the place of `name`, which stays at hand as
/// __real_name.
#define SPECTRAD_WRAP(name, ...)           \
  extern "C" decltype(name) __real_##name; \
  extern "C" auto __wrap_##name(__VA_ARGS__)
