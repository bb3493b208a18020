#include "daemon/sources/stream_assembler.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

namespace spectrad {
namespace {

std::optional<StreamCounter> counter_of_runs(const StreamFormat& format) {
  if (!format.counter || !format.counter->is_short()) return format.counter;
  StreamCounter counter = *format.counter;
  counter.bytes = 8;
  counter.mask.reset();
  if (format.sampling) counter.first = 0;
  return counter;
}

}  // namespace

StreamAssembler::StreamAssembler(Intake& intake, std::uint64_t frame_bytes,
                                 const StreamFormat& format, Seconds stall_timeout)
    : intake_(intake),
      frame_bytes_(frame_bytes),
      format_(format),
      run_counter_(counter_of_runs(format)),
      stall_ns_(std::chrono::duration_cast<std::chrono::nanoseconds>(stall_timeout).count()),
      cutter_(intake, frame_bytes) {}

void StreamAssembler::add(std::string_view sender, std::string_view datagram,
                          std::uint64_t now_ns) {
  now_ns_ = now_ns;
  if (datagram.empty()) return end_stream(sender);
  if (!belongs_to_stream(datagram, format_)) return intake_.count_passed_over();
  StreamPiece piece = parse_stream_datagram(datagram, format_);
  const std::optional<std::uint64_t> count = widen(sender, piece);
  if (!count || follows_hidden_loss(sender, piece)) return;
  piece.count = *count;
  if (!run_ || follows_uncounted_loss(sender, piece)) {
    begin_run(sender, piece, piece.count);
    return take(piece, now_ns);
  }
  route(sender, piece, now_ns);
  settle();
}

void StreamAssembler::expire(std::uint64_t now_ns) {
  now_ns_ = now_ns;
  cutter_.resume(now_ns);
  if (!run_) return;
  // With no counter, a sender that is wrongly abandoned cannot be aligned again, so it gets more
  // time.
  const std::uint64_t patience_ns = format_.counter ? StreamRun::kReorderNs : kSilenceNs;
  while (!candidates_.empty() && candidates_.front().arrived_ns + patience_ns <= now_ns) {
    decide();
    settle();
  }
  run_->expire(now_ns);
  const std::uint64_t silent_ns = now_ns - run_->last_arrival_ns();
  if (!run_->paused() && silent_ns >= kSilenceNs) run_->pause(now_ns);
  if (may_stall_ && silent_ns >= stall_ns_) {
    may_stall_ = false;
    run_->flush(now_ns);
    cutter_.drop_unfinished(now_ns);
  }
}

void StreamAssembler::take_silence(std::uint64_t now_ns) {
  now_ns_ = now_ns;
  while (!candidates_.empty()) {
    decide();
    settle();
  }
  if (run_ && !run_->paused()) run_->pause(now_ns);
}

void StreamAssembler::take_discards(std::uint32_t datagrams) {
  if (run_) discards_ += datagrams;
}

bool StreamAssembler::busy() const {
  return (run_ && !run_->paused()) || may_stall_ || !candidates_.empty() || needs_slot();
}

std::optional<std::uint64_t> StreamAssembler::widen(std::string_view sender,
                                                    const StreamPiece& piece) {
  constexpr std::size_t kMostSenders = 64;
  if (!format_.counter || !format_.counter->is_short()) return piece.count;
  auto entry = short_counters_.find(sender);
  if (entry == short_counters_.end()) {
    if (short_counters_.size() >= kMostSenders) {
      auto followed = short_counters_.extract(sender_);
      short_counters_.clear();
      short_counters_.insert(std::move(followed));
    }
    entry = short_counters_.emplace(sender, format_).first;
  }
  const auto count = entry->second.widen(piece, run_ && sender == sender_ && run_->paused());
  if (entry->second.found_hidden_loss() && time_log_.allow()) {
    spdlog::warn(
        "source.datagram.timestamp: the time has jumped, so samples count as lost. If none were, "
        "check frame.sample_rate, frame.format and the sender's clock");
  }
  return count;
}

// Leaving this piece out makes a gap that is seen, whatever its count.
bool StreamAssembler::follows_hidden_loss(std::string_view sender, const StreamPiece& piece) {
  if (discards_ == 0 || !format_.counter || sender != sender_) return false;
  const bool counts_bytes = format_.counter->counts == StreamCounter::Unit::bytes;
  return std::exchange(discards_, 0) * (counts_bytes ? piece.data.size() : 1) >
         format_.counter->highest() / 2;
}

// With no counter a gap cannot be measured, but samples at a steady rate may begin a frame
// anywhere.
bool StreamAssembler::follows_uncounted_loss(std::string_view sender, const StreamPiece& piece) {
  if (format_.counter || !format_.sampling || sender != sender_) return false;
  return std::exchange(discards_, 0) > 0 && piece.data.size() % format_.sampling->group_bytes == 0;
}

void StreamAssembler::route(std::string_view sender, const StreamPiece& piece,
                            std::uint64_t arrived_ns) {
  using Verdict = StreamRun::Verdict;
  if (!run_over_) {
    const Verdict verdict = sender == sender_                             ? run_->judge(piece)
                            : run_->paused() && may_be_first(piece.count) ? Verdict::restart
                                                                          : Verdict::unrelated;
    if (verdict == Verdict::stale) return;
    if (verdict == Verdict::fresh) return take(piece, arrived_ns);
    if (verdict != Verdict::unrelated) run_over_ = verdict;
  }
  candidates_.push_back({std::string(sender), piece.count, std::string(piece.data), arrived_ns});
}

void StreamAssembler::take(const StreamPiece& piece, std::uint64_t arrived_ns) {
  count_strays(candidates_.size());
  candidates_.clear();
  last_stray_.reset();
  may_stall_ = format_.counter && stall_ns_ > 0;
  run_->add(piece, arrived_ns, now_ns_);
}

// GNU Radio ends a stream with empty datagrams. They say at once what silence would say later.
void StreamAssembler::end_stream(std::string_view sender) {
  if (!candidates_.empty() && candidates_.back().sender == sender) {
    decide();
    settle();
  }
  if (run_ && sender == sender_) run_->pause(now_ns_);
}

void StreamAssembler::settle() {
  while (run_over_ || candidates_.size() >= StreamRun::kReorderPieces) decide();
}

void StreamAssembler::decide() {
  const std::size_t leader = find_leader();
  const bool has_restarted = std::exchange(run_over_, std::nullopt) == StreamRun::Verdict::restart;
  std::vector<Candidate> candidates = std::exchange(candidates_, {});
  count_strays(leader);
  if (leader == candidates.size()) {
    last_stray_ = std::move(candidates.back());
    return;
  }
  follow(candidates[leader], has_restarted);
  for (std::size_t i = leader + 1; i < candidates.size(); ++i) {
    route(candidates[i].sender, candidates[i].piece(), candidates[i].arrived_ns);
  }
}

bool StreamAssembler::may_be_first(std::uint64_t count) const {
  return count == 0 || (count == 1 && run_counter_ && run_counter_->finds_first());
}

std::size_t StreamAssembler::find_leader() const {
  const auto is_confirmed = [&](const Candidate& one) {
    const auto confirms = [&](const Candidate& other) {
      return &other != &one && other.sender == one.sender &&
             run_->are_neighbours(one.count, other.count);
    };
    return may_be_first(one.count) || (last_stray_ && confirms(*last_stray_)) ||
           std::any_of(candidates_.begin(), candidates_.end(), confirms);
  };
  const std::size_t leader =
      std::find_if(candidates_.begin(), candidates_.end(), is_confirmed) - candidates_.begin();
  return run_over_ ? std::min(leader, candidates_.size() - 1) : leader;
}

void StreamAssembler::follow(const Candidate& leader, bool has_restarted) {
  const StreamPiece piece = leader.piece();
  const StreamPosition position = run_->locate(piece.count);
  const bool counts_anew =
      has_restarted || leader.sender != sender_ || run_->is_near_start(piece.count) || position < 0;
  if (counts_anew || !run_->is_ahead(piece)) {
    begin_run(leader.sender, piece, counts_anew ? piece.count : position);
  } else {
    run_->skip_to(position, now_ns_);
    warn_of_wraps(piece);
  }
  take(piece, leader.arrived_ns);
}

void StreamAssembler::begin_run(std::string_view sender, const StreamPiece& piece,
                                StreamPosition position) {
  if (run_) {
    run_->flush(now_ns_);
    cutter_.drop_unfinished(now_ns_);
    if (run_log_.allow()) spdlog::info("source: the sender has restarted, or another has begun");
  }
  sender_ = sender;
  const std::optional<int> origin = run_ ? run_->origin() : std::nullopt;
  run_.emplace(run_counter_, frame_bytes_, grain_bytes(), cutter_, position, piece.data.size(),
               origin);
  warn_of_first_number(piece);
  warn_of_wraps(piece);
}

// Senders number from 0 or from 1, and the wrong choice looks like joining in mid-stream.
void StreamAssembler::warn_of_first_number(const StreamPiece& piece) {
  if (!format_.counter || format_.counter->counts != StreamCounter::Unit::datagrams) return;
  const StreamCounter& counter = *format_.counter;
  if (!counter.first || format_.sampling) return;
  const std::uint64_t number = (piece.count + *counter.first) & counter.highest();
  if (number > 1 || number == *counter.first || !shift_log_.allow()) return;
  spdlog::warn(
      "source.datagram.counter.first: it is {0}, but the first datagram that came has the number "
      "{1}. If the sender numbers from {1}, set it to {1}, or frames will be shifted",
      *counter.first, number);
}

void StreamAssembler::warn_of_wraps(const StreamPiece& piece) {
  if (!format_.counter || !run_->depends_on_wraps(*format_.counter)) return;
  // A short counter is near its start all the time.
  if (!format_.counter->is_short() && run_->is_near_start(piece.count)) return;
  if (!shift_log_.allow()) return;
  spdlog::warn(
      "source.datagram.counter: the stream is taken up at count {}. If the counter has wrapped "
      "unseen, every frame is shifted. Restart the sender while the daemon runs to be sure",
      piece.count & format_.counter->highest());
}

void StreamAssembler::count_strays(std::size_t count) {
  if (count == 0) return;
  intake_.drop(Drop::malformed, count);
  if (!stray_log_.allow()) return;
  spdlog::error(
      "source: ignoring a datagram, and for 5 s any like it without a word: it is from a second "
      "sender, or its count or size does not fit the stream; see source.datagram");
}

}  // namespace spectrad
