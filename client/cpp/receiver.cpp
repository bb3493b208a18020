#include "client/cpp/connection.hpp"
#include "client/cpp/flows.hpp"
#include "common/base/errors.hpp"

namespace spectrad {

Receiver::Receiver(const std::string& url, std::chrono::milliseconds wait) : url_(url) {
  const Url address = parse_url(url);
  Descriptor socket = connect_to(address, deadline_after(wait));
  inflow_ = address.scheme == Scheme::shm ? detail::shm_inflow(std::move(socket))
                                          : detail::stream_inflow(std::move(socket));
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
