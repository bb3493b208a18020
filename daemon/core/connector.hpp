#pragma once

#include <functional>

#include "common/io/endpoint.hpp"

namespace spectrad {

/// A supply of connections, by listening or by dialling. It rides out failures by itself.
class Connector {
 public:
  using Handler = std::function<void(Socket)>;

  virtual ~Connector() = default;

  /// Calls `handler` once, on the thread of its io_context, when there is a connection.
  virtual void next(Handler handler) = 0;
};

}  // namespace spectrad
