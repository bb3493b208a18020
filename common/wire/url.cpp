#include "common/wire/url.hpp"

#include <sys/un.h>

#include <charconv>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"

namespace spectrad {
namespace {

constexpr Names<Scheme, 8> kSchemes{{{"tcp", Scheme::tcp},
                                     {"udp", Scheme::udp},
                                     {"unix", Scheme::unix_socket},
                                     {"shm", Scheme::shm},
                                     {"file", Scheme::file},
                                     {"sim", Scheme::simulator},
                                     {"zmq+tcp", Scheme::zmq_tcp},
                                     {"zmq+ipc", Scheme::zmq_ipc}}};

void read_host_and_port(const std::string& address, Url& url) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos || colon == 0) {
    throw bad_call("{} is not HOST:PORT, such as 127.0.0.1:5550", in_quotes(address));
  }
  const char* const end = address.data() + address.size();
  const auto [stop, error] = std::from_chars(address.data() + colon + 1, end, url.port);
  if (error != std::errc() || stop != end) {
    throw bad_call("the port in {} is not a number from 0 to 65535", in_quotes(address));
  }
  url.host = address.substr(0, colon);
  if (url.host == "*") {  // as ZeroMQ's users write it
    url.host = "0.0.0.0";
  } else if (url.host.front() == '[' && url.host.back() == ']') {
    url.host = url.host.substr(1, url.host.size() - 2);
  } else if (url.host.find_first_of(":/ ") != std::string::npos) {
    throw bad_call("{} is not a host; an IPv6 address goes in brackets", in_quotes(url.host));
  }
}

}  // namespace

Url parse_url(const std::string& text) {
  const std::size_t colon = text.find(':');
  const auto scheme = value_named(kSchemes, text.substr(0, colon));
  if (colon == std::string::npos || !scheme) {
    throw bad_call(
        "{} is none of tcp://HOST:PORT, udp://HOST:PORT, unix:PATH, shm:PATH, file:PATH, "
        "zmq+tcp://HOST:PORT, zmq+ipc://PATH and sim:",
        in_quotes(text));
  }
  Url url;
  url.scheme = *scheme;
  url.text = text;
  std::string rest = text.substr(colon + 1);
  if (rest.rfind("//", 0) == 0) rest.erase(0, 2);

  if (url.scheme == Scheme::tcp || url.scheme == Scheme::udp || url.scheme == Scheme::zmq_tcp) {
    read_host_and_port(rest, url);
  } else if (url.scheme == Scheme::simulator) {
    if (!rest.empty()) throw bad_call("nothing may follow sim:, but {} does", in_quotes(rest));
  } else {
    if (rest.empty()) throw bad_call("{} needs a path", in_quotes(text));
    url.path = rest;
  }
  return url;
}

std::string prefix_of(const Url& url) {
  return name_of(kSchemes, url.scheme) + std::string(url.scheme == Scheme::zmq_ipc ? "://" : ":");
}

Url parse_socket_path(const std::string& text) {
  if (text.find("://") < text.find('/') && text.rfind("unix:", 0) != 0) {
    throw bad_call("{} is not the path of a Unix socket", in_quotes(text));
  }
  return parse_url(text.rfind("unix:", 0) == 0 ? text : "unix:" + text);
}

void check_socket_path(const std::string& path) {
  constexpr std::size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
  if (path.size() > kLongest) {
    throw bad_call("the socket path {} has {} bytes; Linux allows {}", path, path.size(), kLongest);
  }
}

}  // namespace spectrad
