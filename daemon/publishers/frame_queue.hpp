#pragma once

#include <boost/circular_buffer.hpp>
#include <condition_variable>
#include <deque>
#include <functional>
#include <optional>
#include <variant>

#include "config/settings/settings.hpp"
#include "daemon/dataflow/frame.hpp"
#include "daemon/monitor/metrics.hpp"

namespace spectrad {

/// Starts or ends a recording.
struct RecordCommand {
  struct Outcome {
    std::string path;
    std::string error{};
    std::vector<std::string> warnings{};
  };
  /// Any thread may give the answer.
  using Answer = std::function<void(const Outcome&)>;

  bool on;
  Answer answer;
  /// A start with this takes so many whole volumes, and no history.
  int volumes = 0;
  /// A stop with this comes at a volume's end, so the places that it lacks are lost.
  bool ends_volume = false;
};

/// The frames that wait for one client or one recording. The queue counts them in the publisher's
/// metrics, and never holds more than `queue` plus `before`, which is what the pool has set aside
/// for it. Any thread may use it.
///
/// A recording's queue also carries commands between the frames. While a command has switched it
/// off, it only keeps a history of the last `before` frames, with which the next recording begins.
class FrameQueue {
 public:
  using Item = std::variant<Payload, RecordCommand>;

  /// `clients`, unless it is null, is one higher for as long as the client counts as connected.
  FrameQueue(const PublisherSettings& settings, PublisherMetrics& metrics, Counter* clients,
             bool is_on = true);
  ~FrameQueue() { close(); }

  /// Adds a frame. A full queue drops its oldest frame or blocks, as `on_full` says. An optional
  /// recording blocks for a second at most.
  void push(const Payload& outgoing);
  /// Takes the oldest frame, whose header then says how many were dropped just before it.
  std::optional<Payload> try_pop();
  /// Returns the frame that try_pop() would take.
  std::optional<Payload> oldest() const;
  bool empty() const;
  /// Whether push() would wait.
  bool would_block() const;

  /// Accepts no more frames. Those that wait can still be taken.
  void seal();
  /// Seals the queue if a push() has been waiting since `since`, and returns whether it did.
  bool shed_if_blocking_since(Deadline since);
  bool was_shed() const;
  /// True once the queue is sealed and empty.
  bool drained() const;
  /// Seals the queue, abandons the waiting frames, and stops counting the client.
  void close();

  /// Notes that the client's input has ended. Until a frame is written to it, a TCP client that has
  /// left looks like one that shut only its sending side. It has most likely left, so it is not
  /// counted until a frame is next taken.
  void mark_half_closed();
  /// Seals the queue if it is marked half-closed and is empty, and returns whether it did.
  bool seal_if_half_closed();

  /// Adds a command behind the frames so far, and switches the queue on or off for later ones.
  void push(RecordCommand command);
  bool is_on() const;
  /// Waits for the next frame or command. Returns nothing once the queue is sealed and empty.
  std::optional<Item> wait_and_pop();
  /// Abandons the frames up to the next command, and takes no more until one starts a recording.
  void switch_off();

 private:
  struct QueuedCommand {
    std::uint64_t frames_before;  ///< The command is due once `removed_` reaches this.
    RecordCommand command;
  };

  // The caller of each of these functions holds the lock.
  bool must_wait() const;
  void wait_for_room(std::unique_lock<std::mutex>& lock);
  void enqueue(const Payload& outgoing);
  void add_to_history(Payload outgoing);
  Payload remove_oldest();
  Payload take_oldest();
  bool is_command_due() const;
  void set_sealed();
  void set_counted(bool counted);

  const OnFull on_full_;
  const bool is_optional_;
  PublisherMetrics& metrics_;
  Counter* const clients_;

  mutable std::mutex mutex_;
  std::condition_variable has_room_;
  std::condition_variable has_item_;
  boost::circular_buffer<Payload> frames_;
  boost::circular_buffer<Payload> history_;
  std::deque<QueuedCommand> commands_;
  std::uint64_t removed_ = 0;  // The number of frames that have been taken, dropped or abandoned.
  std::uint32_t dropped_since_last_ = 0;
  Deadline blocking_since_ = kNever;
  bool is_on_;
  bool is_stalled_ = false;  // An optional recording drops frames until its writer has caught up.
  bool sealed_ = false;
  bool was_shed_ = false;
  bool counted_ = false;
};

}  // namespace spectrad
