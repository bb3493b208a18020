#include "daemon/view/tap.hpp"

#include <sched.h>
#include <spdlog/spdlog.h>

#include <boost/asio/post.hpp>
#include <ctime>
#include <nlohmann/json.hpp>

#include "common/base/thread.hpp"
#include "pipeline/imaging/preview.hpp"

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

/// Encodes a preview as one line of JSON, followed by the picture's bytes.
std::string to_message(ProcessedFrame frame, const FrameShape& shape) {
  const RawLine raw = pick_raw_line(shape, frame.spectra.slot->data());
  frame.spectra.slot.reset();
  const FrameHeader& header = frame.results[0].header;
  const Preview picture = make_preview(header, frame.results[0].slot->data());
  // The sequence is text, because JavaScript's numbers have only 53 bits.
  const nlohmann::json metadata{{"sequence", std::to_string(header.sequence)},
                                {"generation", header.generation},
                                {"lines", header.rows},
                                {"bins", header.columns},
                                {"firstBin", header.first_bin},
                                {"width", picture.lines},
                                {"height", picture.bins},
                                {"lineStep", picture.line_step},
                                {"binStep", picture.bin_step},
                                {"low", picture.levels[0]},
                                {"high", picture.levels[1]},
                                {"raw",
                                 {{"line", raw.line},
                                  {"samples", shape.samples},
                                  {"step", raw.step},
                                  {"least", raw.least},
                                  {"most", raw.most},
                                  {"clipped", raw.clipped},
                                  {"limit", raw.limit}}}};
  return (metadata.dump() + '\n').append(picture.counts.begin(), picture.counts.end());
}

}  // namespace

Tap::Tap(boost::asio::io_context& io, const FrameShape& shape, std::function<void()> on_watch)
    : io_(io),
      shape_(shape),
      on_watch_(std::move(on_watch)),
      thread_(start_thread("the live view", &Tap::run, this)) {}

Tap::~Tap() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Tap::watch_until(Deadline deadline, OnMessage on_message) {
  on_watch_();
  const std::lock_guard lock(mutex_);
  watched_until_ = deadline;
  on_message_ = std::move(on_message);
  wanted_ = !throttled_;
}

void Tap::take(const ProcessedFrame& frame) {
  if (!frame.spectra.slot || !frame.results[0].slot) return;
  const std::lock_guard lock(mutex_);
  wanted_ = false;
  if (Clock::now() > watched_until_) return;
  frame_ = frame;
  throttled_ = true;
  changed_.notify_one();
}

void Tap::run() {
  // SCHED_BATCH leaves any real-time class, and does not pre-empt a frame's thread on waking.
  const sched_param none{};
  ::sched_setscheduler(0, SCHED_BATCH, &none);

  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return closed_ || frame_; });
    if (closed_) return;
    ProcessedFrame frame = *std::exchange(frame_, std::nullopt);
    const OnMessage on_message = on_message_;
    lock.unlock();

    const Deadline started = Clock::now();
    const Seconds before = thread_time();
    try {
      boost::asio::post(io_,
                        [on_message, message = to_message(std::move(frame), shape_)]() mutable {
                          on_message(std::move(message));
                        });
    } catch (const std::exception& error) {
      spdlog::warn("the live view skips a frame: {}", error.what());
    }
    const Seconds budgeted_period = (thread_time() - before) / (kCpuBudget * available_cores());

    lock.lock();
    changed_.wait_until(lock, after(std::max(kMinPeriod, budgeted_period), started),
                        [&] { return closed_; });
    throttled_ = false;
    wanted_ = true;
  }
}

}  // namespace spectrad
