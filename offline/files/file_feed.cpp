#include "offline/files/file_feed.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "offline/files/arrays.hpp"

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

FileFeed::FileFeed(std::string path, const FrameShape& frame, const Options& options)
    : path_(std::move(path)),
      options_(options),
      extents_(frame.extents()),
      parser_(has_npy_suffix(path_) ? Framing::raw : options.framing, extents_),
      file_(::open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)),
      start_(options.offset) {
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) {
    throw bad_settings("cannot read {}: {}", path_, errno_text());
  }
  if (S_ISDIR(status.st_mode)) throw bad_settings("{} is a folder", path_);
  if (!S_ISREG(status.st_mode)) {
    if (options.loop || options.offset != 0 || has_npy_suffix(path_)) {
      throw bad_settings("{} is a pipe or a device, so it cannot loop, have an offset or be .npy",
                         path_);
    }
    return;
  }
  size_ = status.st_size;
  try {
    inspect(frame);
  } catch (const Error& error) {
    throw bad_settings("{}: {}", path_, error.what());
  }
  position_ = start_;
}

void FileFeed::inspect(const FrameShape& frame) {
  if (has_npy_suffix(path_)) inspect_npy(frame);

  FrameHeader header;
  const std::string first = peek(sizeof header);
  std::memcpy(static_cast<void*>(&header), first.data(), first.size());
  if (options_.framing == Framing::native) {
    check_header(header, first.size(), extents_);
  } else if (is_octproz(options_.framing)) {
    OctprozHeader octproz;
    std::memcpy(static_cast<void*>(&octproz), &header, sizeof octproz);
    count_octproz_frames(octproz, extents_, options_.framing, true);
  } else {
    refuse_header_in_raw(first);
  }
  const std::uint64_t held = std::max(std::min(*size_, end_), start_) - start_;
  if (held < extents_.bytes) {
    throw bad_settings("it has {} bytes from offset {}, and a frame of {} x {} needs {}", held,
                       start_, extents_.rows, extents_.columns, extents_.bytes);
  }
}

void FileFeed::inspect_npy(const FrameShape& frame) {
  const std::size_t header_bytes = npy_header_bytes(peek(kNpyPreambleBytes));
  const NpyArray array = parse_npy_header(peek(header_bytes));
  if (array.fortran_order) {
    throw bad_settings("its array is in Fortran order; save numpy.ascontiguousarray() of it");
  }
  // The array is either frames x lines x samples, or any number of lines x samples.
  const NpyArray wanted = spectra_array(frame);
  const std::size_t axes = array.shape.size();
  const bool of_frames = axes == wanted.shape.size() + 1;
  const bool fits = (of_frames || axes == wanted.shape.size()) &&
                    std::equal(array.shape.rbegin(), array.shape.rend() - 1, wanted.shape.rbegin());
  if (array.dtype != wanted.dtype || !fits) {
    throw bad_settings(
        "it holds {} {}, but frame.lines, frame.samples and frame.format ask for frames of '{}' {}",
        in_quotes(array.dtype), format_shape(array.shape), wanted.dtype,
        format_shape(wanted.shape));
  }
  const std::uint64_t item_bytes = of_frames ? frame.bytes() : frame.line_bytes();
  options_.framing = Framing::raw;
  start_ += header_bytes;
  const std::uint64_t items = (std::max(*size_, start_) - start_) / item_bytes;
  if (items < array.shape.front()) {
    throw bad_settings(
        "it is cut short: {} of its {} {} are there. To read those, give it another ending "
        "than .npy and an offset of {}",
        items, array.shape.front(), of_frames ? "frames" : "lines", start_);
  }
  end_ = start_ + array.shape.front() * item_bytes;
}

std::string FileFeed::peek(std::size_t bytes) const {
  std::string text(bytes, '\0');
  const ssize_t count = ::pread(file_.get(), text.data(), bytes, static_cast<off_t>(start_));
  if (count < 0) throw bad_settings("{}", errno_text());
  text.resize(count);
  return text;
}

std::optional<FrameHeader> FileFeed::read(std::byte* payload, const Wakeup& stop) {
  while (!wait_for(file_.get(), POLLIN, &stop).raised) {
    const std::size_t count = read_some(parser_.space(payload));
    if (count == 0) {
      const std::uint64_t frame_start = position_ - parser_.partial_bytes();
      if (!options_.loop || frame_start == start_) {
        leftover_ = std::max(size_.value_or(0), position_) - frame_start;
        return std::nullopt;
      }
      loop_numbering_.start_over();
      position_ = start_;
      parser_ = FrameParser(options_.framing, extents_);
      continue;
    }
    try {
      if (!parser_.advance(count)) continue;
      // A pipe could not be inspected beforehand.
      if (frames_read_ == 0 && options_.framing == Framing::raw) {
        refuse_header_in_raw({reinterpret_cast<const char*>(payload), extents_.bytes});
      }
    } catch (const Error& error) {
      throw fault("{}, after {} frames: {}", path_, frames_read_, error.what());
    }
    FrameHeader header = parser_.header();
    const auto own =
        options_.framing == Framing::native ? std::optional(header.sequence) : std::nullopt;
    header.sequence = options_.loop ? loop_numbering_.next(own) : own.value_or(frames_read_);
    ++frames_read_;
    return header;
  }
  return std::nullopt;
}

std::size_t FileFeed::read_some(FrameParser::Space space) {
  const std::size_t wanted = std::min<std::uint64_t>(space.size, end_ - position_);
  const ssize_t count =
      size_ ? ::pread(file_.get(), space.data, wanted, static_cast<off_t>(position_))
            : ::read(file_.get(), space.data, wanted);
  if (count < 0) throw fault("cannot read {}: {}", path_, errno_text());
  position_ += count;
  return count;
}

std::optional<std::uint64_t> FileFeed::total_frames() const {
  if (!size_ || options_.loop) return std::nullopt;
  return (std::min(*size_, end_) - start_) / (extents_.bytes + header_bytes_of(options_.framing));
}

}  // namespace spectrad
