// TCP and Unix sockets under one type.
#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <string>
#include <vector>

#include "common/base/descriptor.hpp"
#include "common/wire/url.hpp"

namespace spectrad {

namespace asio = boost::asio;
using Endpoint = asio::generic::stream_protocol::endpoint;
using Socket = asio::generic::stream_protocol::socket;
using ErrorCode = boost::system::error_code;

/// The addresses of a socket's URL. It may block on a name server.
std::vector<Endpoint> resolve(asio::io_context& io, const Url& url);

std::vector<Endpoint> endpoints_of(const asio::ip::tcp::resolver::results_type& found);

/// "127.0.0.1:5550", or a Unix socket's path.
std::string describe(const Endpoint& endpoint);

/// Of an IP address.
std::uint16_t port_of(const Endpoint& endpoint);

Endpoint local_endpoint(const Descriptor& socket);

/// Who is at the other end, for the log.
std::string describe_peer(Socket& socket);

/// On TCP: send at once, and give up on a silent peer that answers no probe for about `patience`.
void set_tcp_options(Socket& socket, std::chrono::seconds dead_after);

/// Takes a connected socket out of Asio's hands, set not to block.
Descriptor detach(Socket socket);

}  // namespace spectrad
