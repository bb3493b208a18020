#include "offline/files/file_feed.hpp"

#include <algorithm>

#include "common/base/errors.hpp"
#include "offline/files/file_pattern.hpp"

namespace spectrad {

FileFeed::FileFeed(const std::string& pattern, const FrameShape& frame, const Options& options)
    : paths_(matching_files(pattern)), frame_(frame), options_(options) {
  open(0);
  if (file_->is_pipe()) return;
  named_format_ = file_->named_format();
  inspect_files();
  if (auto container = file_->explain_container(options_.key_prefix)) {
    warning_ = std::move(container);
  }
}

void FileFeed::open(std::size_t index) {
  index_ = index;
  file_.emplace(paths_[index], frame_, options_.framing, options_.offset, &progress_);
  if (file_->is_pipe() && (options_.loop || paths_.size() > 1)) {
    throw bad_settings("{} is a pipe or a device, so it cannot loop or be one of several files",
                       paths_[index]);
  }
}

/// A bad file is refused now, not an hour into the run.
void FileFeed::inspect_files() {
  std::uint64_t frames = 0;
  std::size_t uneven_files = 0;
  const auto is_past_limit = [&] { return options_.frames != 0 && frames >= options_.frames; };
  for (std::size_t index = 0; index < paths_.size() && !is_past_limit(); ++index) {
    if (index > 0) open(index);
    frames += file_->whole_frames();
    const bool is_even = file_->whole_frames() > 0 && file_->remainder_bytes() == 0;
    if (!is_even && !is_past_limit() && uneven_files++ == 0)
      warning_ = file_->explain_size(options_.key_prefix);
  }
  if (uneven_files > 1) {
    *warning_ += fmt::format(". {} of the {} files are no whole number of frames", uneven_files,
                             paths_.size());
  }
  if (frames == 0) throw bad_settings("{}", warning_.value());
  frames_held_ = frames;
  if (index_ > 0) open(0);
}

std::optional<FrameHeader> FileFeed::read(std::byte* payload, const Wakeup& stop) {
  while (!ended_) {
    if (std::optional<FrameHeader> header = file_->read(payload, stop)) {
      const auto own = file_->is_native() ? std::optional(header->sequence) : std::nullopt;
      if (own && file_->frames_read() == 1) numbering_.begin_file_at(*own);
      header->sequence = numbering_.next(own);
      ended_ = ++frames_read_ == options_.frames;
      return header;
    }
    if (!file_->ended()) break;
    ended_ = !go_to_next_file();
  }
  return std::nullopt;
}

bool FileFeed::go_to_next_file() {
  if (!options_.loop) leftover_ += file_->leftover_bytes();
  // A file with no whole frame stands for a lost one, so that later frames keep their places.
  if (file_->frames_read() == 0 && !file_->is_native()) numbering_.next(std::nullopt);
  if (index_ + 1 < paths_.size()) {
    open(index_ + 1);
    return true;
  }
  // A pass gives no frame only if the files have been cut short since the start.
  if (!options_.loop || frames_read_ == frames_before_pass_) return false;
  frames_before_pass_ = frames_read_;
  numbering_.start_over();
  if (paths_.size() == 1) {
    file_->rewind();
  } else {
    open(0);
  }
  return true;
}

std::optional<std::uint64_t> FileFeed::total_frames() const {
  if (options_.frames == 0) return options_.loop ? std::nullopt : frames_held_;
  return options_.loop ? options_.frames
                       : std::min(options_.frames, frames_held_.value_or(options_.frames));
}

}  // namespace spectrad
