#include "client/cpp/connection.hpp"
#include "client/cpp/flows.hpp"
#include "common/base/errors.hpp"

namespace spectrad {
namespace {

std::unique_ptr<detail::Inflow> make_inflow(const Url& url, Deadline deadline) {
  switch (url.scheme.transport) {
    case Transport::socket: return detail::socket_inflow(connect_to(url, deadline));
    case Transport::shared_memory: return detail::shm_inflow(connect_to(url, deadline));
    case Transport::udp:
    case Transport::zeromq:
    case Transport::file:
    case Transport::simulator: break;
  }
  throw not_connectable(url);
}

}  // namespace

Receiver::Receiver(const std::string& url, std::chrono::milliseconds wait) : url_(url) {
  inflow_ = make_inflow(parse_url(url), deadline_after(wait));
}

Receiver::Receiver(Receiver&& other) noexcept = default;
Receiver& Receiver::operator=(Receiver&& other) noexcept = default;
Receiver::~Receiver() = default;

std::optional<ReceivedFrame> Receiver::receive() {
  return receive(std::chrono::milliseconds::max());
}

std::optional<ReceivedFrame> Receiver::receive(std::chrono::milliseconds timeout) try {
  return ended() ? std::nullopt : inflow_->receive(deadline_after(timeout));
} catch (const Error& error) {
  inflow_.reset();
  throw fault("{}: {}", url_, error.what());
}

bool Receiver::ended() const {
  return !inflow_ || inflow_->ended();
}

}  // namespace spectrad
