#include <spdlog/spdlog.h>

#include <utility>

#include "common/base/clock.hpp"
#include "daemon/sources/source.hpp"

namespace spectrad {
namespace {

/// Reads a feed at a fixed rate. It waits for free slots, so it never drops a frame for lack of
/// one.
class PacedSource final : public Source {
 public:
  PacedSource(std::unique_ptr<FrameFeed> feed, double rate, Intake& intake, Ended ended)
      : feed_(std::move(feed)),
        total_frames_(feed_->total_frames()),
        pacer_(rate),
        intake_(intake),
        thread_(std::move(ended)) {}

  ~PacedSource() override { stop_.raise(); }

  void start() override {
    thread_.start([this] { run(); });
  }

  /// A read of a disk cannot be interrupted, so the thread may take long to end.
  bool try_to_stop() override {
    stop_.raise();
    return !thread_.is_running();
  }

  bool is_empty() override { return !feed_->has_backlog(); }
  Seconds stuck_for() override { return feed_->blocked_for(); }

  std::optional<std::uint64_t> total_frames() const override { return total_frames_; }

 private:
  void run() try {
    intake_.begin_stream();
    std::uint64_t stream = 0;
    while (Lease slot = intake_.wait_for_slot(stop_)) {
      if (!sleep_until(pacer_.next(), stop_)) return;
      const std::uint64_t first_byte_ns = monotonic_ns();
      const auto header = feed_->read(slot->data(), stop_);
      if (!header) break;
      if (std::exchange(stream, header->stream_id) != header->stream_id) intake_.begin_stream();
      intake_.deliver(std::move(slot), *header, first_byte_ns, intake_.follow(header->sequence));
    }
    if (feed_->leftover_bytes() > 0) {
      intake_.drop(Drop::incomplete);
      spdlog::warn("source: {} bytes are left over after the last whole frame",
                   feed_->leftover_bytes());
    }
  } catch (const std::exception&) {
    intake_.drop(Drop::malformed);
    throw;
  }

  std::unique_ptr<FrameFeed> feed_;
  const std::optional<std::uint64_t> total_frames_;
  Pacer pacer_;
  Intake& intake_;
  Wakeup stop_;
  SourceThread thread_;
};

}  // namespace

std::unique_ptr<Source> make_paced_source(std::unique_ptr<FrameFeed> feed, double rate,
                                          Intake& intake, Source::Ended ended) {
  return std::make_unique<PacedSource>(std::move(feed), rate, intake, std::move(ended));
}

}  // namespace spectrad
