#pragma once

#include <string>
#include <vector>

#include "common/base/rate_limiter.hpp"
#include "common/wire/network.hpp"
#include "daemon/monitor/metrics.hpp"
#include "daemon/systemd/inherited_sockets.hpp"

namespace spectrad {

/// What every listening socket has in common: it may come from systemd, and `allow` says who may
/// use it.
class ListenPolicy {
 public:
  ListenPolicy(std::vector<Network> allow, Metrics& metrics)
      : allow_(std::move(allow)), metrics_(metrics) {}

  /// systemd's socket for the setting `key`, if there is one. See InheritedSockets::take().
  Descriptor take_inherited(const std::string& key, const std::vector<Endpoint>& addresses,
                            int type);
  void warn_of_unclaimed() const;

  /// Warns if the setting `key` has put a socket within other hosts' reach, with nothing to keep
  /// them out.
  void warn_if_exposed(const std::string& key, const std::optional<asio::ip::address>& bound) const;

  /// Counts a refusal, and logs one now and then. A Unix socket's peer has no address, and is
  /// admitted. Any thread may ask.
  bool allows(std::string_view key, const std::optional<asio::ip::address>& peer);

 private:
  const std::vector<Network> allow_;
  Metrics& metrics_;
  systemd::InheritedSockets inherited_;
  RateLimiter log_limiter_;
};

}  // namespace spectrad
