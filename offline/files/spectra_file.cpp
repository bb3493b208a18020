#include "offline/files/spectra_file.hpp"

#include <algorithm>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "offline/files/file_checks.hpp"

namespace spectrad {
namespace {

/// Raw framing cannot notice a header, and every line after it would be shifted.
void refuse_header_in_raw(std::string_view start) {
  if (starts_as_native(start)) {
    throw bad_settings("it starts with a native header, but its framing is given as raw");
  }
  if (starts_as_npy(start)) {
    throw bad_settings("it starts with a .npy header, which is read only in a file named *.npy");
  }
}

}  // namespace

SpectraFile::SpectraFile(std::vector<std::string> paths, const FrameShape& frame,
                         std::optional<Framing> framing, std::uint64_t offset, ArrayChoice choice,
                         BusyTimer* progress)
    : paths_(std::move(paths)),
      frame_(frame),
      form_(FileForm::of(paths_.front(), framing, offset, frame.header != 0, progress)),
      offset_(offset),
      choice_(std::move(choice)),
      progress_(progress),
      start_(form_.is_array ? 0 : offset),
      parser_(form_.framing, frame.extents()) {
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    open_part(index);
    bounds_.push_back(bounds_.back() + part_->size());
  }
  if (index_ > 0) open_part(0);
  try {
    if (form_.is_array) return;
    if (!choice_.dataset.empty() || !choice_.axes.empty()) {
      throw bad_settings("it is read as bytes, but {}{} is for an array", choice_.key_prefix,
                         choice_.axes.empty() ? "dataset" : "axes");
    }
    if (!is_pipe()) {
      inspect_first_header();
    } else if (offset != 0) {
      throw bad_settings("a pipe or a device cannot have an offset");
    }
  } catch (const Error& error) {
    throw bad_settings("{}: {}", paths_.front(), error.what());
  }
}

void SpectraFile::open_part(std::size_t index) {
  const std::string& path = paths_[index];
  part_ = std::make_unique<SpectraBytes>(path, progress_);
  index_ = index;
  try {
    if (is_pipe() && paths_.size() > 1) throw bad_settings("a pipe or a device cannot be joined");
    if (!form_.is_array) return;
    part_->take_array({path, choice_.dataset, choice_.key_prefix, offset_, progress_}, choice_,
                      frame_);
  } catch (const Error& error) {
    throw bad_settings("{}: {}", path, error.what());
  }
}

void SpectraFile::inspect_first_header() {
  FrameHeader header;
  const std::string first = input().peek(offset_, sizeof header);
  std::memcpy(static_cast<void*>(&header), first.data(), first.size());
  header_bytes_ = header_bytes_of(form_.framing);
  if (form_.framing == Framing::raw) {
    refuse_header_in_raw(first);
  } else if (is_native()) {
    check_header(header, first.size(), frame_.extents());
    header_bytes_ = std::max<std::uint64_t>(header_bytes_, header.header_bytes);
    named_format_ = header.format();
  } else if (first.size() >= header_bytes_) {
    OctprozHeader octproz;
    std::memcpy(static_cast<void*>(&octproz), &header, sizeof octproz);
    frames_per_header_ = count_octproz_frames(octproz, frame_.extents(), form_.framing, true);
  }
}

std::uint64_t SpectraFile::held_bytes() const {
  return std::max(bounds_.back(), start_) - start_;
}

std::uint64_t SpectraFile::whole_frames() const {
  const std::uint64_t group = header_bytes_ + frames_per_header_ * frame_.bytes();
  const std::uint64_t rest = std::max(held_bytes() % group, header_bytes_) - header_bytes_;
  return held_bytes() / group * frames_per_header_ + rest / frame_.bytes();
}

std::uint64_t SpectraFile::remainder_bytes() const {
  const std::uint64_t headers = ceil_div(whole_frames(), frames_per_header_);
  return held_bytes() - headers * header_bytes_ - whole_frames() * frame_.bytes();
}

std::string SpectraFile::explain_size(const char* key_prefix, bool is_shape_sure) const {
  const std::uint64_t frames = whole_frames();
  const std::string path =
      paths_.front() + (paths_.size() > 1 ? " and the files that are joined to it" : "");
  std::string text =
      frames == 0
          ? fmt::format("{}: it has {} bytes {}, and a frame of {} x {} needs {}", path,
                        held_bytes(),
                        form_.is_array ? "of samples" : fmt::format("from offset {}", offset_),
                        frame_.lines, frame_.extents().columns, header_bytes_ + frame_.bytes())
      : has_lines()
          ? fmt::format("{}: {} lines are left over after {} whole frames of {} lines", path,
                        remainder_bytes() / frame_.line_bytes(), frames, frame_.lines)
          : fmt::format("{}: {} bytes are left over after {} whole frames of {} bytes", path,
                        remainder_bytes(), frames, frame_.bytes());
  // Where headers vouch for the frame's size too, the file can only be cut short.
  if (is_shape_sure || form_.framing != Framing::raw) return text;
  if (has_lines() && held_bytes() > 0) {
    const std::string counts = fitting_line_counts(held_bytes(), frame_);
    return fmt::format("{}. Set {}", text,
                       counts.empty() ? fmt::format("frame.lines to a divisor of its {} lines",
                                                    held_bytes() / frame_.line_bytes())
                                      : counts);
  }
  if (form_.is_array) {
    const bool is_short = frames == 0 && held_bytes() > 0;
    return is_short ? text + (frame_.lines > 1 ? ". Lower frame.lines" : ". Lower frame.samples")
                    : text;
  }
  if (frames > 0) {
    const bool has_header = is_likely_header(held_bytes(), frame_);
    text += fmt::format(
        ". If the file starts with a header, set {0}offset{1}; if it ends with a trailer or in "
        "mid-frame, set {0}frames; if its frames go on in other files, give their pattern and "
        "source.joined; if it is a stream of samples, give frame.sample_rate",
        key_prefix, has_header ? fmt::format(": {}", offset_ + remainder_bytes()) : " to its size");
  }
  const std::string layouts = fitting_layouts(held_bytes(), frame_);
  return layouts.empty() ? text : text + ". Any one of these would fit its size: " + layouts;
}

std::optional<FrameHeader> SpectraFile::read(std::byte* payload, const Wakeup& stop) try {
  while (input().wait_for_bytes(stop)) {
    const std::size_t count = read_some(parser_.space(payload));
    // A disk may answer so late that nobody is left to take the frame. The file still has it.
    if (!is_pipe() && stop.is_raised()) break;
    ended_ = count == 0;
    if (ended_ && position_ < held_bytes())
      throw fault("it has become shorter since it was opened");
    if (ended_) break;
    position_ += count;
    if (!parser_.advance(count)) continue;
    // A pipe could not be inspected beforehand.
    if (is_pipe() && frames_read_ == 0 && form_.framing == Framing::raw) {
      refuse_header_in_raw({reinterpret_cast<const char*>(payload), frame_.bytes()});
    }
    ++frames_read_;
    return parser_.header();
  }
  return std::nullopt;
} catch (const Error& error) {
  throw fault("{}, after {} frames: {}", paths_[index_], frames_read_, error.what());
}

void SpectraFile::rewind() {
  parser_ = FrameParser(form_.framing, frame_.extents());
  if (index_ > 0) open_part(0);
  position_ = 0;
  frames_read_ = 0;
  ended_ = false;
}

std::size_t SpectraFile::read_some(FrameParser::Space space) {
  const std::uint64_t at = start_ + position_;
  while (index_ + 1 < paths_.size() && at >= bounds_[index_ + 1]) {
    open_part(index_ + 1);
    if (part_->size() != bounds_[index_ + 1] - bounds_[index_]) {
      throw fault("its size has changed since the start");
    }
  }
  // Only the last file may grow while it is read.
  if (index_ + 1 < paths_.size()) space.size = std::min(space.size, bounds_[index_ + 1] - at);
  return part_->read_some(at - bounds_[index_], space.data, space.size);
}

}  // namespace spectrad
