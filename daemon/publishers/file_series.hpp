#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <memory>

#include "config/settings/settings.hpp"
#include "daemon/dataflow/frame.hpp"
#include "offline/files/recording/recording.hpp"

namespace spectrad {

/// Finishes recordings on threads of their own, so that the next file's frames need not wait for
/// the disk. One thread calls it, and any may ask is_waiting().
class FileSyncer {
 public:
  /// While a call waits, `progress` starts afresh whenever the disk has taken another piece.
  explicit FileSyncer(BusyTimer& progress) : progress_(progress) {}

  void add(std::unique_ptr<Recording> recording);

  /// Waits if too many files are still being synced, and may then throw as check() does.
  void make_room();

  /// Throws the Error of a sync that has failed since the last call.
  void check();

  /// Waits for every sync, and throws the first Error.
  void wait();

  bool is_waiting() const { return is_waiting_; }

 private:
  void wait_for_oldest();

  BusyTimer& progress_;
  std::atomic<bool> is_waiting_{false};
  std::atomic<std::uint64_t> pieces_{0};
  // The syncs are declared last, since their threads update `pieces_`.
  std::deque<std::future<void>> syncs_;
};

/// The files of one publisher, one after another. Only the first may replace a file that exists.
class FileSeries {
 public:
  /// `has_begun` says that the publisher made files before a reconfiguration. See FileSyncer for
  /// `progress`.
  FileSeries(const PublisherSettings& publisher, const Settings& settings, bool has_begun,
             BusyTimer& progress);
  /// Removes an empty file after a failure, because the file would block the next start.
  ~FileSeries();

  bool is_open() const { return recording_ != nullptr; }
  /// The path of the present or the last file.
  const std::string& path() const { return path_; }

  /// Why a side file of the present or the last file is incomplete, if one is.
  const std::string& side_file_error() const { return side_file_error_; }

  /// These three throw an Error that names the file, which may be an earlier one whose sync has
  /// failed. The series is then closed.
  void open();
  /// Begins a new file first if none is open, or if it is time to rotate.
  void write(const Payload& outgoing, const WriteLimits& limits);
  /// See Recording::end_volume().
  void end_volume();

  /// Returns once every file is on its disk. Throws an Error if one of them is not.
  void close();
  bool waits_for_sync() const { return syncer_.is_waiting(); }

 private:
  Recording::Options next_file() const;
  void append(const Payload& outgoing, const WriteLimits& limits, const Provenance& provenance);
  void admit_lost_page();
  void close_after_failure();
  void check_free_space(const std::string& path, std::uint64_t bytes) const;

  const PublisherSettings& publisher_;
  const RecordingRules& rules_;
  const RecordingLayout layout_;
  bool has_begun_;
  BusyTimer& progress_;
  FileSyncer syncer_;
  std::unique_ptr<Recording> recording_;
  std::string path_;
  std::string side_file_error_;
  std::uint64_t bytes_ = 0;  // The bytes of the frames in the present file.
};

}  // namespace spectrad
