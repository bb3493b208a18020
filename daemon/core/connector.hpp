#pragma once

#include <functional>

#include "common/io/endpoint.hpp"

namespace spectrad {

/// Supplies connections, by listening or by dialling, and retries after failures by itself.
class Connector {
 public:
  using Handler = std::function<void(Socket)>;

  virtual ~Connector() = default;

  /// Calls `handler` once, on the thread of its io_context, when there is a connection.
  virtual void next(Handler handler) = 0;
};

}  // namespace spectrad
