#include "daemon/publishers/file_series.hpp"

#include <spdlog/spdlog.h>

#include <filesystem>
#include <thread>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "common/transport/octproz.hpp"
#include "config/settings/named_files.hpp"
#include "config/settings/recorded_settings.hpp"

namespace spectrad {

void FileSyncer::add(std::unique_ptr<Recording> recording) {
  // If no thread can be started, the file is synced when it is waited for.
  syncs_.push_back(std::async(std::launch::async | std::launch::deferred,
                              [this, file = std::shared_ptr<Recording>(std::move(recording))] {
                                file->finish([this] { ++pieces_; });
                              }));
}

void FileSyncer::make_room() {
  constexpr std::size_t kMaxAtOnce = 16;
  while (syncs_.size() >= kMaxAtOnce) wait_for_oldest();
}

void FileSyncer::check() {
  while (!syncs_.empty() && syncs_.front().wait_for(Seconds(0)) != std::future_status::timeout) {
    wait_for_oldest();
  }
}

void FileSyncer::wait() {
  std::exception_ptr failure;
  while (!syncs_.empty()) {
    try {
      wait_for_oldest();
    } catch (const std::exception&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void FileSyncer::wait_for_oldest() {
  constexpr std::chrono::milliseconds kPollInterval{100};
  std::future<void> sync = std::move(syncs_.front());
  syncs_.pop_front();
  is_waiting_ = true;
  for (std::uint64_t seen = pieces_; sync.wait_for(kPollInterval) == std::future_status::timeout;) {
    if (const std::uint64_t now = pieces_; std::exchange(seen, now) != now) progress_.begin();
  }
  sync.wait();
  progress_.begin();
  is_waiting_ = false;
  sync.get();
}

namespace {

RecordingLayout layout_of(const PublisherSettings& publisher, const Settings& settings) {
  RecordingLayout layout =
      publisher.data == Data::spectra
          ? layout_of_spectra(settings.layout, settings.axis)
          : layout_of_results(settings.layout, publisher.output, settings.axis);
  layout.every = publisher.every;
  return layout;
}

}  // namespace

FileSeries::FileSeries(const PublisherSettings& publisher, const Settings& settings, bool has_begun,
                       BusyTimer& progress)
    : publisher_(publisher),
      rules_(publisher.recording),
      layout_(layout_of(publisher, settings)),
      has_begun_(has_begun),
      progress_(progress),
      syncer_(progress) {}

FileSeries::~FileSeries() {
  if (std::uncaught_exceptions() > 0 && !path_.empty() && bytes_ == 0)
    remove_empty_recording(path_);
}

void FileSeries::open() try {
  if (recording_) syncer_.add(std::move(recording_));
  syncer_.make_room();
  Recording::Options options = next_file();
  options.before_lost_page = [this] { admit_lost_page(); };
  check_free_space(options.path, layout_.header.payload_bytes);
  recording_ = std::make_unique<Recording>(options, layout_);
  path_ = recording_->path();
  side_file_error_ = recording_->side_file_error();
  bytes_ = 0;
  has_begun_ = true;
} catch (const std::exception&) {
  close_after_failure();
  throw;
}

void FileSeries::close() {
  if (recording_) syncer_.add(std::move(recording_));
  syncer_.wait();
}

/// The whole frames are kept and synced, but the first failure is the one to report.
void FileSeries::close_after_failure() try { close(); } catch (const std::exception& error) {
  spdlog::error("{}: {}", publisher_.key, error.what());
}

/// A name with no {time} goes on in numbered parts. A pipe or a device keeps its name.
Recording::Options FileSeries::next_file() const {
  const std::string& pattern = publisher_.url.path;
  Recording::Options options{expand_time(pattern), overwrite_of(publisher_), publisher_.format,
                             publisher_.side_files};
  options.has_new_name = has_time(pattern);
  for (std::error_code missing;
       has_begun_ &&
       std::filesystem::is_regular_file(path_of_part(options.path, options.first_part), missing);) {
    if (options.has_new_name) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      options.path = expand_time(pattern);
    } else {
      ++options.first_part;
    }
  }
  return options;
}

void FileSeries::check_free_space(const std::string& path, std::uint64_t bytes) const {
  if (rules_.keep_free == 0) return;
  std::error_code unknown;  // Opening or writing will then say what is wrong.
  const auto space = std::filesystem::space(std::filesystem::path(path).parent_path(), unknown);
  if (unknown || space.available >= rules_.keep_free + bytes) return;
  throw fault("cannot write {}: that would leave less than keep_free, {}, on its disk", path,
              format_bytes(rules_.keep_free));
}

/// One frame can bring many lost pages, and each counts as a frame does.
void FileSeries::admit_lost_page() {
  progress_.begin();
  check_free_space(recording_->path(), layout_.header.payload_bytes);
  bytes_ += layout_.header.payload_bytes;
}

void FileSeries::end_volume() try {
  if (recording_) recording_->end_volume();
} catch (const std::exception&) {
  close_after_failure();
  throw;
}

void FileSeries::write(const Payload& outgoing, const WriteLimits& limits) {
  const Provenance provenance{outgoing.number,
                              [&] { return config::to_recorded(*outgoing.settings); },
                              outgoing.settings->tuning.scan_offset};
  const bool is_full = rules_.rotate > 0 && bytes_ >= rules_.rotate;
  if (!recording_ || (is_full && !recording_->belongs_in_stack(outgoing.header, provenance))) {
    end_volume();
    open();
  }
  append(outgoing, limits, provenance);
}

void FileSeries::append(const Payload& outgoing, const WriteLimits& limits,
                        const Provenance& provenance) try {
  const std::uint64_t bytes =
      header_bytes_of(publisher_.format.framing) + outgoing.header.payload_bytes;
  syncer_.check();
  check_free_space(path_, bytes);
  recording_->write(outgoing.header, outgoing.slot->data(), limits, provenance);
  bytes_ += bytes;
  path_ = recording_->path();
  side_file_error_ = recording_->side_file_error();
} catch (const std::exception&) {
  close_after_failure();
  if (bytes_ == 0) remove_empty_recording(path_);
  throw;
}

}  // namespace spectrad
