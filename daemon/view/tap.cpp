#include "daemon/view/tap.hpp"

#include <sched.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <ctime>

#include "common/base/thread.hpp"
#include "daemon/view/message.hpp"

namespace spectrad {
namespace {

constexpr Seconds kMinPeriod{1.0 / 15};
// This share of all cores goes to making pictures. Sending them costs about as much again.
constexpr double kCpuBudget = 0.005;

Seconds thread_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Tap::Tap(boost::asio::io_context& io, const Layout& layout, OnWatch on_watch)
    : io_(io),
      layout_(layout),
      on_watch_(std::move(on_watch)),
      channels_(layout.outputs.size()),
      thread_(start_thread("the live view", &Tap::run, this)) {}

Tap::~Tap() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Tap::watch_until(int output, Deadline deadline, OnMessage on_message) {
  on_watch_(output, deadline);
  const std::lock_guard lock(mutex_);
  channels_[output].watched_until = deadline;
  channels_[output].on_message = std::move(on_message);
  watched_ = true;
}

void Tap::take(const ProcessedFrame& frame) {
  const std::lock_guard lock(mutex_);
  const Deadline now = Clock::now();
  watched_ = std::any_of(channels_.begin(), channels_.end(),
                         [&](const Channel& channel) { return now < channel.watched_until; });
  for (int output = 0; output < layout_.output_count(); ++output) {
    Channel& channel = channels_[output];
    const Payload& result = frame.results[output];
    if (!result.slot || now >= channel.watched_until) continue;
    const bool is_due = now >= channel.throttled_until && !channel.slot;
    if (layout_.has_picture(output)) {
      // An en-face picture is rare and small. A copy can wait out the throttle, and needs no second
      // slot while the one before it is being encoded.
      channel.copy.assign(result.slot->data(), result.slot->data() + result.header.payload_bytes);
    } else if (is_due) {
      channel.slot = result.slot;
    } else {
      continue;
    }
    channel.header = result.header;
    if (is_due && !spectra_) spectra_ = frame.spectra.slot;
    changed_.notify_one();
  }
}

void Tap::run() {
  // SCHED_BATCH leaves any real-time class, and does not pre-empt a frame's thread on waking.
  const sched_param none{};
  ::sched_setscheduler(0, SCHED_BATCH, &none);

  std::unique_lock lock(mutex_);
  while (!closed_) {
    const int output = next_output();
    Channel& channel = channels_[output];
    const Deadline started = Clock::now();
    if (!channel.has_result()) {
      changed_.wait(lock);
    } else if (started < channel.throttled_until) {
      changed_.wait_until(lock, channel.throttled_until);
    } else {
      const Seconds before = thread_time();
      channel.throttled_until = kNever;
      encode(output, lock);
      channel.throttled_until = after(period_for(thread_time() - before), started);
    }
  }
}

/// Of the outputs that have a result, this is the one whose throttle ends first.
int Tap::next_output() const {
  const auto due = [](const Channel& channel) {
    return channel.has_result() ? channel.throttled_until : kNever;
  };
  const auto first =
      std::min_element(channels_.begin(), channels_.end(),
                       [&](const auto& a, const auto& b) { return due(a) < due(b); });
  return static_cast<int>(first - channels_.begin());
}

/// The lock is released while it works. The lanes leave a slot alone for as long as it is held.
void Tap::encode(int output, std::unique_lock<std::mutex>& lock) {
  Channel& channel = channels_[output];
  try {
    if (spectra_) {
      const std::byte* const spectra = spectra_->data();
      lock.unlock();
      raw_ = pick_raw_line(layout_.frame, spectra);
      lock.lock();
      spectra_.reset();
    }
    const FrameHeader header = channel.header;
    const std::vector<std::byte> copy = std::exchange(channel.copy, {});
    const std::byte* const payload = channel.slot ? channel.slot->data() : copy.data();
    const OnMessage on_message = channel.on_message;
    lock.unlock();
    std::string message = to_view_message(layout_.outputs[output], header, payload, raw_);
    boost::asio::post(io_, [on_message, message = std::move(message)]() mutable {
      on_message(std::move(message));
    });
  } catch (const std::exception& error) {
    spdlog::warn("the live view skips a frame: {}", error.what());
  }
  if (!lock.owns_lock()) lock.lock();
  channel.slot.reset();
}

/// The watched outputs share the budget. En-face pictures are too rare to need a share kept free.
Seconds Tap::period_for(Seconds cost) const {
  int sharers = 0;
  for (int output = 0; output < layout_.output_count(); ++output) {
    sharers += Clock::now() < channels_[output].watched_until && !layout_.has_picture(output);
  }
  return std::max(kMinPeriod, cost * std::max(sharers, 1) / (kCpuBudget * available_cores()));
}

}  // namespace spectrad
