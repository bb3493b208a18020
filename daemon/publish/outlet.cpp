#include "daemon/publish/outlet.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/errors.hpp"

namespace spectrad {

Outlet::Outlet(const Context& context, std::unique_ptr<FrameWriter> writer, Closed closed)
    : context_(context),
      on_closed_(std::move(closed)),
      writer_(std::move(writer)),
      queue_(context.settings.queue) {
  const std::lock_guard lock(mutex_);  // the thread must not uncount this client before it counts
  thread_ = std::thread(&Outlet::run, this);
  ++context_.books.clients;
}

Outlet::~Outlet() {
  finish();
  thread_.join();
}

void Outlet::offer(const Parcel& parcel) {
  std::unique_lock lock(mutex_);
  if (context_.settings.on_full == OnFull::block) {
    room_.wait(lock, [&] { return !queue_.full() || state_ != State::open; });
  }
  if (state_ != State::open) return;
  ++context_.books.offered;
  if (queue_.full()) {
    ++context_.books.dropped;
    ++dropped_since_last_;
  }
  queue_.push_back(parcel);  // over the oldest, if it is full
  lock.unlock();
  changed_.raise();
}

void Outlet::finish() {
  const std::lock_guard lock(mutex_);
  if (state_ == State::open) state_ = State::finishing;
  changed_.raise();
}

bool Outlet::closed() const {
  const std::lock_guard lock(mutex_);
  return state_ == State::closed;
}

bool Outlet::close_if_in_doubt() {
  const std::lock_guard lock(mutex_);
  if (!in_doubt_ || !queue_.empty()) return false;
  if (state_ == State::open) state_ = State::finishing;
  changed_.raise();
  return true;
}

void Outlet::run() {
  std::optional<std::string> failure;
  std::size_t half_written = 0;
  try {
    while (std::optional<Parcel> parcel = next()) {
      half_written = 1;
      parcel->header.published_ns = monotonic_ns();
      writer_->write(parcel->header, parcel->payload->data(),
                     {context_.settings.stall_timeout, &context_.give_up});
      half_written = 0;
      context_.latencies.add_published(parcel->header, monotonic_ns());
      ++context_.books.sent;
    }
    if (writer_->medium() == FrameWriter::Medium::socket) linger();
  } catch (const std::exception& error) {
    failure = error.what();
  }
  writer_.reset();

  // Under the lock, so that whoever sees it closed also finds the report made.
  const std::lock_guard lock(mutex_);
  context_.books.abandoned += queue_.size() + half_written;
  queue_.clear();
  set_in_doubt(false);
  --context_.books.clients;
  state_ = State::closed;
  room_.notify_all();
  on_closed_(failure);
}

std::optional<Parcel> Outlet::next() {
  const bool is_socket = writer_->medium() == FrameWriter::Medium::socket;
  for (;;) {
    std::unique_lock lock(mutex_);
    if (!queue_.empty()) {
      Parcel parcel = std::move(queue_.front());
      queue_.pop_front();
      parcel.header.dropped = std::exchange(dropped_since_last_, 0);
      set_in_doubt(false);
      room_.notify_one();
      return parcel;
    }
    if (state_ == State::finishing) return std::nullopt;
    lock.unlock();

    const Woken woken =
        wait_for(is_socket ? writer_->fd() : -1, client_may_speak_ ? POLLIN : 0, &changed_);
    if (woken.raised) changed_.clear();
    if ((woken.events & (POLLHUP | POLLERR)) != 0) return std::nullopt;
    if (woken.events != 0) discard_input();
  }
}

// Input that meets a closed socket resets the connection, and TCP then throws away what it has not
// yet delivered. So the socket stays open until the client's host has every byte.
void Outlet::linger() {
  constexpr Seconds kBetweenChecks{0.005};
  const bool is_tcp = context_.settings.url.scheme == Scheme::tcp;
  const Seconds stall_timeout = context_.settings.stall_timeout;
  Deadline last_progress;
  for (int undelivered = 0; client_may_speak_;) {
    const int before = undelivered;
    if (is_tcp) ::ioctl(writer_->fd(), SIOCOUTQ, &undelivered);
    if (undelivered != before) last_progress = Clock::now();
    const Woken woken = wait_for(writer_->fd(), POLLIN, &context_.give_up,
                                 undelivered == 0 ? Clock::now() : after(kBetweenChecks));
    if ((woken.events & (POLLHUP | POLLERR)) != 0) return;
    if (woken.events != 0) discard_input();
    const bool stalled = stall_timeout.count() > 0 && Clock::now() - last_progress > stall_timeout;
    if (undelivered == 0 || woken.raised || stalled) return;
  }
}

void Outlet::discard_input() {
  std::array<char, 1 << 16> ignored{};
  if (::recv(writer_->fd(), ignored.data(), ignored.size(), 0) != 0) return;
  client_may_speak_ = false;
  const std::lock_guard lock(mutex_);
  set_in_doubt(true);
}

// A client in doubt is most likely gone, so it is left out of the count.
void Outlet::set_in_doubt(bool in_doubt) {
  if (std::exchange(in_doubt_, in_doubt) == in_doubt) return;
  in_doubt ? --context_.books.clients : ++context_.books.clients;
}

}  // namespace spectrad
