#include "offline/files/file_feed.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "common/base/errors.hpp"
#include "offline/files/file_checks.hpp"
#include "offline/files/file_pattern.hpp"
#include "offline/files/recording_format.hpp"

namespace spectrad {

FileFeed::FileFeed(const std::string& pattern, const FrameShape& frame, const Options& options)
    : paths_(matching_files(pattern)), frame_(frame), options_(options) {
  open(0);
  describes_frames_ = file_->form().is_array || file_->form().recorded;
  if (file_->is_pipe()) {
    pipe_ = &file_->input();
  } else {
    inspect_files();
  }
}

void FileFeed::open(std::size_t index) {
  index_ = index;
  const std::string& path = paths_[index];
  file_.emplace(options_.joined ? paths_ : std::vector{path}, frame_, options_.framing,
                options_.offset, options_.array, &progress_);
  if (file_->is_pipe() && (options_.loop || paths_.size() > 1)) {
    throw bad_settings("{} is a pipe or a device, so it cannot loop or be one of several files",
                       path);
  }
  try {
    if (!file_->is_pipe() && !file_->form().is_array) check_layout();
  } catch (const Error& error) {
    throw bad_settings("{}: {}", path, error.what());
  }
}

/// Compares the settings with all that the open file and its side file say of its bytes.
void FileFeed::check_layout() {
  if (file_->is_native()) return check_format(file_->named_format());
  const std::string& path = paths_[index_];
  const std::optional<RecordedLayout>& recorded = file_->form().recorded;
  if (!recorded) return check_is_no_container(file_->peek_start(kSignatureBytes));
  if (const auto contradiction = recorded->contradicts(frame_)) {
    throw bad_settings("{} says that {}. If that side file is wrong, move it away",
                       side_json_of(path), *contradiction);
  }
}

void FileFeed::check_is_no_container(std::string_view start) const {
  if (!file_->is_bare() || options_.offset != 0 || frame_.header != 0) return;
  if (const auto kind = container_of(start)) {
    throw bad_settings(
        "it starts as {} file does, and its header would be read as samples. {}, or if the samples "
        "lie in one piece, set {}offset to where they begin",
        kind->name,
        kind->suffix.empty()
            ? std::string("Save its array as .npy, .mat or .h5")
            : fmt::format("Read it from a file whose name ends in {}", kind->suffix),
        options_.key_prefix);
  }
  if (has_text_suffix(paths_[index_])) {
    throw bad_settings(
        "it is named as text, and its letters would be read as samples. Save the numbers as .npy, "
        ".mat or .h5, or if they are binary, end the name in .raw");
  }
}

void FileFeed::check_format(SampleFormat named) const {
  if (named == SampleFormat::unknown || named == frame_.format) return;
  throw bad_settings("its headers say that the samples are {} (code {}), but frame.format is {}",
                     name_of(kSampleFormats, named), static_cast<int>(named),
                     name_of(kSampleFormats, frame_.format));
}

/// A bad file is refused now, not an hour into the run.
void FileFeed::inspect_files() {
  std::uint64_t frames = 0;
  std::size_t uneven_files = 0;
  std::uint64_t leftover = 0;
  // Whoever gives an offset knows the file's layout, and a file with a header often has a trailer.
  // A capture at a sample rate ends wherever it was stopped.
  bool is_shape_sure = options_.offset != 0 || options_.joined || frame_.sample_rate;
  bool loses_lines = false;
  const auto is_past_limit = [&] { return options_.frames != 0 && frames >= options_.frames; };
  for (std::size_t index = 0; index < file_count() && !is_past_limit(); ++index) {
    if (index > 0) open(index);
    frames += frames_at_start_.emplace_back(file_->whole_frames());
    if (!is_past_limit()) leftover += file_->remainder_bytes();
    // The first stream has given frame.lines, so those of another length would lose their ends.
    if (index > 0 && frames_at_start_.front() == 1 && !options_.lines_given &&
        options_.frames == 0 && file_->form().is_array && !file_->has_lines() &&
        file_->remainder_bytes() >= frame_.line_bytes()) {
      throw bad_settings(
          "{} is not as long as {}, whose {} lines make a frame. Give frame.lines, or "
          "source.joined if the files are one capture",
          paths_[index], paths_.front(), frame_.lines);
    }
    const bool has_remainder = file_->remainder_bytes() > 0;
    const bool is_even = file_->whole_frames() > 0 && !has_remainder;
    is_shape_sure = is_shape_sure || is_even || !file_->is_bare();
    loses_lines = loses_lines || (has_remainder && file_->has_lines() && !options_.lines_given);
    if (!is_even && !is_past_limit() && uneven_files++ == 0) {
      const bool is_stream = frame_.sample_rate && file_->whole_frames() > 0 && !file_->has_lines();
      warning_ = file_->explain_size(options_.key_prefix, is_stream || file_->form().recorded);
    }
  }
  if (uneven_files > 1) {
    *warning_ +=
        fmt::format(". {} of the {} files are no whole number of frames, and leave {} bytes in all",
                    uneven_files, paths_.size(), leftover);
  }
  const bool is_explained = options_.frames != 0 || (is_shape_sure && !loses_lines);
  if (frames == 0 || !is_explained) throw bad_settings("{}", warning_.value());
  frames_held_ = frames;
  if (index_ > 0) open(0);
}

std::optional<FrameHeader> FileFeed::read(std::byte* payload, const Wakeup& stop) {
  while (!ended_) {
    if (std::optional<FrameHeader> header = file_->read(payload, stop)) {
      check_frame(*header, payload);
      const auto own = file_->is_native() ? std::optional(header->sequence) : std::nullopt;
      if (own && file_->frames_read() == 1) numbering_.begin_file_at(*own);
      if (options_.joins_frames && follows_gap(*header)) ++gaps_;
      header->stream_id = gaps_;
      header->sequence = numbering_.next(own);
      ended_ = ++frames_read_ == options_.frames;
      return header;
    }
    if (!file_->ended()) break;
    ended_ = !go_to_next_file();
  }
  return std::nullopt;
}

void FileFeed::open_table() {
  table_ = std::ifstream();
  const std::string path = side_csv_of(paths_[index_]);
  if (std::error_code missing; options_.joined || !std::filesystem::is_regular_file(path, missing))
    return;
  table_.open(path);
  std::string names;
  std::getline(table_, names);
  if (names.rfind("sequence,generation,", 0) != 0) table_.close();
}

std::optional<FileFeed::Origin> FileFeed::read_origin(const FrameHeader& header) {
  if (file_->is_native()) return Origin{header.stream_id, header.sequence};
  if (file_->frames_read() == 1) open_table();
  std::string row;
  if (!table_.is_open() || !std::getline(table_, row)) return std::nullopt;
  Origin origin{};
  const int fields =  // NOLINTNEXTLINE(cert-err34-c)
      std::sscanf(row.c_str(), "%" SCNu64 ",%*[^,],%*[^,],%*[^,],%*[^,],%*[^,],%" SCNu64,
                  &origin.sequence, &origin.stream_id);
  return fields == 2 ? std::optional(origin) : std::nullopt;
}

/// A recording says which of its frames were neighbours. Other files are each a stream of their
/// own.
bool FileFeed::follows_gap(const FrameHeader& header) {
  const std::optional<Origin> origin = read_origin(header);
  const std::optional<Origin> last = std::exchange(last_origin_, origin);
  if (std::exchange(left_samples_over_, false)) return true;
  const bool begins_file = file_->frames_read() == 1;
  if (begins_file && file_count() == 1) return false;
  if (!origin || !last) return begins_file && frames_read_ > 0;
  // The consumer sees a native file's own gaps in its numbers.
  const bool shows_in_numbers = file_->is_native() && !begins_file;
  return origin->stream_id != last->stream_id ||
         (!shows_in_numbers && origin->sequence != last->sequence + 1);
}

/// Checks what could not be seen beforehand: later headers, and the start of a pipe.
void FileFeed::check_frame(const FrameHeader& header, const std::byte* payload) const try {
  check_format(header.format());
  if (file_->is_pipe() && frames_read_ == 0) {
    check_is_no_container({reinterpret_cast<const char*>(payload), frame_.bytes()});
  }
} catch (const Error& error) {
  throw fault("{}, after {} frames: {}", paths_[index_], file_->frames_read() - 1, error.what());
}

bool FileFeed::go_to_next_file() {
  if (!options_.loop) leftover_ += file_->leftover_bytes();
  // A file with no whole frame stands for a lost one, so that later frames keep their places.
  if (file_->frames_read() == 0 && !file_->is_native()) numbering_.next(std::nullopt);
  left_samples_over_ = file_->leftover_bytes() > 0;
  if (index_ + 1 < file_count()) {
    reopen(index_ + 1);
    return true;
  }
  if (!options_.loop || frames_read_ == 0) return false;
  numbering_.start_over();
  if (file_count() == 1) {
    file_->rewind();
  } else {
    reopen(0);
  }
  return true;
}

/// The file was good at the start, so whatever is wrong with it now is a fault.
void FileFeed::reopen(std::size_t index) try {
  open(index);
  if (index < frames_at_start_.size() && file_->whole_frames() < frames_at_start_[index]) {
    throw fault("{} has become shorter since the start: it has {} of its {} frames", paths_[index],
                file_->whole_frames(), frames_at_start_[index]);
  }
} catch (const Error& error) {
  throw fault("{}", error.what());
}

std::optional<std::uint64_t> FileFeed::total_frames() const {
  if (options_.frames == 0) return options_.loop ? std::nullopt : frames_held_;
  return options_.loop ? options_.frames
                       : std::min(options_.frames, frames_held_.value_or(options_.frames));
}

}  // namespace spectrad
