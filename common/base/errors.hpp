#pragma once

#include <spdlog/fmt/fmt.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "spectrad/error.hpp"

namespace spectrad {

template <class... Args>
Error make_error(Cause cause, fmt::string_view format, const Args&... args) {
  return {cause, fmt::format(format, args...)};
}

template <class... Args>
Error bad_call(fmt::string_view format, const Args&... args) {
  return make_error(Cause::call, format, args...);
}

template <class... Args>
Error bad_settings(fmt::string_view format, const Args&... args) {
  return make_error(Cause::settings, format, args...);
}

template <class... Args>
Error unavailable(fmt::string_view format, const Args&... args) {
  return make_error(Cause::unavailable, format, args...);
}

template <class... Args>
Error fault(fmt::string_view format, const Args&... args) {
  return make_error(Cause::fault, format, args...);
}

/// A failed allocation has its own type, so that a caller can add which settings would shrink it.
struct OutOfMemory : Error {
  explicit OutOfMemory(const std::string& message) : Error(Cause::unavailable, message) {}
};

inline std::string errno_text(int code = errno) {
  return std::generic_category().message(code);
}

inline int exit_code(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) {
    return static_cast<int>(error->cause());
  }
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  return static_cast<int>(out_of_memory ? Cause::unavailable : Cause::fault);
}

}  // namespace spectrad
