#include "daemon/view/origin.hpp"

#include <algorithm>
#include <boost/asio/ip/host_name.hpp>

namespace spectrad {
namespace {

std::string without_port(const std::string& host) {
  const bool is_v6 = host.rfind('[', 0) == 0;
  return is_v6 ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

}  // namespace

OriginCheck::OriginCheck(const Settings& settings) : names_(settings.http_hosts) {
  const std::string own = lower_case(asio::ip::host_name());
  names_.insert(names_.end(), {"localhost", own, own + ".local", lower_case(settings.http->host)});
}

std::optional<std::string> OriginCheck::refusal_of(const HttpServer::Request& request) const {
  // This defends against DNS rebinding: anyone can point their own name at this address, and their
  // page is then of the same origin.
  const std::string host = lower_case(request.host);
  const std::string name = without_port(host);
  if (!parse_ip_address(name) && std::find(names_.begin(), names_.end(), name) == names_.end()) {
    return "the live view is not served under this name: use the address, or add the name to "
           "http_hosts in the settings";
  }
  const std::string origin = lower_case(request.origin);
  const std::string& site = request.fetch_site;
  if ((!origin.empty() && origin != "http://" + host && origin != "https://" + host) ||
      (!site.empty() && site != "same-origin" && site != "none")) {
    return "only the live view's own page may read this";
  }
  return std::nullopt;
}

}  // namespace spectrad
