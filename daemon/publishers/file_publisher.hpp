#pragma once

#include "daemon/dataflow/watchdog.hpp"
#include "daemon/publishers/file_series.hpp"
#include "daemon/publishers/publisher.hpp"
#include "daemon/publishers/volume_gate.hpp"

namespace spectrad {

/// Records on a thread of its own, from the start or on command.
class FilePublisher final : public Publisher {
 public:
  /// At the daemon's start the publisher opens its file at once, and a failure throws an Error
  /// unless the recording is optional. After a reconfiguration it records if it did before, and its
  /// first frame opens the next file. `on_failure` is called on its thread whenever a failure ends
  /// a recording.
  FilePublisher(const PublisherContext& publisher_context, const Settings& all, bool is_first,
                WriterThread::Closed on_failure);
  ~FilePublisher() override { queue_.seal(); }

  void offer(const ProcessedFrame& frame) override;

  /// The command takes effect after the frames that have been offered. Any thread may call this,
  /// but not during an offer().
  void command(RecordCommand command);

  bool keeps_history() const { return settings().recording.before > 0; }

  /// Has the watchdog report the recording as failed for as long as a write to its disk hangs.
  void add_check_to(Watchdog& watchdog, Seconds flush_timeout);

  bool would_block() const override { return queue_.would_block(); }
  void finish() override { queue_.seal(); }
  bool finished() const override { return thread_.ended(); }
  bool waits_for_disk() const override { return progress_.busy() && would_block(); }
  /// A pipe's reader can be shed like a client, but a slow disk cannot.
  bool shed_client_blocking_since(Deadline since) override {
    return !progress_.busy() && queue_.shed_if_blocking_since(since);
  }

 private:
  using State = RecordingStatus::State;

  void distribute(const Payload& outgoing) override { queue_.push(outgoing); }

  bool begin(bool is_first);
  void note_hang(bool hangs);
  void serve();
  void write(Payload& outgoing);
  void start(const RecordCommand& command);
  void stop(const RecordCommand& command);
  void open();
  void close(bool ends_volume = false);
  void announce();
  void fail(const std::string& why, bool tries_again);
  void report(State state, const std::string& error = "");

  const WriterThread::Closed on_failure_;
  const bool is_en_face_;
  VolumeGate gate_;
  BusyTimer progress_;
  // Once the publisher's thread has started, only it touches the members of this group.
  RecordingStatus status_;
  FileSeries files_;
  Deadline next_try_;
  std::uint32_t lost_ = 0;  // The number of frames lost since the last one that was written.
  bool counts_volumes_ = false;

  FrameQueue queue_;
  WriterThread thread_;
};

}  // namespace spectrad
