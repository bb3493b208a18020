#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/dataflow/resources.hpp"
#include "daemon/net/event_loop.hpp"
#include "daemon/net/listen_policy.hpp"
#include "daemon/publishers/file_publisher.hpp"

namespace spectrad {

/// All the entries of `publish`. Whoever carries a frame calls offer() and would_block(), one at a
/// time, and everything else belongs to the main thread.
class Publishers {
 public:
  /// Both callbacks run on the main thread.
  struct Events {
    std::function<void()> on_client;
    /// A file or a ZeroMQ publisher has failed, and takes no more frames. The message begins with
    /// its key.
    std::function<void(const std::string& message)> on_failure;
  };

  Publishers(asio::io_context& io, ListenPolicy& policy, const Settings& settings,
             const Resources& resources, Metrics& metrics, Watchdog& watchdog, Events events)
      : io_(io),
        policy_(policy),
        settings_(settings),
        resources_(resources),
        metrics_(metrics),
        watchdog_(watchdog),
        events_(std::move(events)) {}

  /// Opens the sockets and then the files, so that a busy port leaves nothing behind on the disk.
  /// Call this once, before the first frame. `is_first` is false after a reconfiguration.
  void open(bool is_first);

  /// Finds a file publisher by its name or its key. If there is only one, an empty name finds it
  /// too. Throws an Error unless it can take the command.
  FilePublisher& find_recorder(const std::string& name, const RecordCommand& command) const;

  void offer(const ProcessedFrame& frame) {
    for (const auto& publisher : publishers_) publisher->offer(frame);
  }

  /// Whether the next offer() may wait for a client.
  bool would_block() const;

  /// Accepts no more clients, and closes each one once its queue has been written.
  void finish();
  bool finished() const;

  /// The recordings that the watchdog has found hung take no more frames, and count as finished.
  void abandon_hung_recordings();
  bool are_waiting_for_disk() const;
  /// See Publisher::shed_client_blocking_since(). A sole client delays nobody, and is never shed.
  void shed_clients_blocking_since(Deadline since);

  /// Ends every wait for a slow client, now and from now on.
  void give_up() { give_up_.raise(); }

 private:
  std::unique_ptr<Publisher> make(std::size_t index, bool is_first);

  asio::io_context& io_;
  ListenPolicy& policy_;
  const Settings& settings_;
  const Resources& resources_;
  Metrics& metrics_;
  Watchdog& watchdog_;
  const Events events_;
  HandlerGuard guard_;
  Wakeup give_up_;
  std::vector<std::unique_ptr<Publisher>> publishers_;  // In the order of `publish`.
  std::set<const Publisher*> abandoned_;
};

}  // namespace spectrad
