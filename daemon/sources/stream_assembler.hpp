#pragma once

#include <map>
#include <vector>

#include "common/base/clock.hpp"
#include "daemon/sources/assembler.hpp"
#include "daemon/sources/short_counter.hpp"
#include "daemon/sources/stream_run.hpp"

namespace spectrad {

/// Makes frames of other makers' datagrams, and delivers them in order.
///
/// It follows one run of one sender. A piece that does not belong to that run is set aside. If the
/// run goes on, that piece was a stray; if not, the pieces set aside become the run.
class StreamAssembler final : public Assembler {
 public:
  static constexpr std::uint64_t kSilenceNs = 1'000'000'000;

  /// An unfinished frame is dropped after `stall_timeout` of silence, unless that is 0.
  StreamAssembler(Intake& intake, std::uint64_t frame_bytes, const StreamFormat& format,
                  Seconds stall_timeout);

  void add(std::string_view sender, std::string_view datagram, std::uint64_t now_ns) override;
  void expire(std::uint64_t now_ns) override;
  void take_silence(std::uint64_t now_ns) override;
  void take_discards(std::uint32_t datagrams) override;
  bool busy() const override;
  bool needs_slot() const override { return cutter_.needs_slot(); }

 private:
  struct Candidate {
    StreamPiece piece() const { return {count, data}; }

    std::string sender;
    std::uint64_t count;
    std::string data;
    std::uint64_t arrived_ns;
  };

  /// Returns the count that a run goes by, or nothing if the piece must count as lost.
  std::optional<std::uint64_t> widen(std::string_view sender, const StreamPiece& piece);
  /// Whether what Linux discarded just before this piece could pass for a shorter loss, or none.
  bool follows_uncounted_loss(std::string_view sender, const StreamPiece& piece);
  bool follows_hidden_loss(std::string_view sender, const StreamPiece& piece);
  void route(std::string_view sender, const StreamPiece& piece, std::uint64_t arrived_ns);
  void take(const StreamPiece& piece, std::uint64_t arrived_ns);
  void end_stream(std::string_view sender);
  /// Follows the candidates, or discards them, until none needs a decision at once.
  void settle();
  void decide();
  /// Whether a stream can begin with this count.
  bool may_be_first(std::uint64_t count) const;
  /// The index of the first candidate that is no stray, or their number if all are.
  std::size_t find_leader() const;
  void follow(const Candidate& leader, bool has_restarted);
  void begin_run(std::string_view sender, const StreamPiece& piece, StreamPosition position);
  /// The stream may be joined at any multiple of so many bytes.
  std::uint64_t grain_bytes() const {
    return format_.sampling ? format_.sampling->group_bytes : frame_bytes_;
  }
  void warn_of_first_number(const StreamPiece& piece);
  void warn_of_wraps(const StreamPiece& piece);
  void count_strays(std::size_t count);

  Intake& intake_;
  const std::uint64_t frame_bytes_;
  const StreamFormat format_;
  const std::optional<StreamCounter> run_counter_;  // The format's counter, or its widened form.
  const std::uint64_t stall_ns_;
  FrameCutter cutter_;
  std::uint64_t now_ns_ = 0;

  std::string sender_;
  std::optional<StreamRun> run_;
  bool may_stall_ = false;      // The stall timeout is running.
  std::uint64_t discards_ = 0;  // Since the sender's last piece.
  std::map<std::string, ShortCounter, std::less<>> short_counters_;  // By sender.

  std::vector<Candidate> candidates_;
  // The last stray can confirm the next piece of a very slow sender.
  std::optional<Candidate> last_stray_;
  std::optional<StreamRun::Verdict> run_over_;  // A candidate has shown that the run is over.

  RateLimiter run_log_;
  RateLimiter shift_log_;
  RateLimiter stray_log_;
  RateLimiter time_log_;
};

}  // namespace spectrad
