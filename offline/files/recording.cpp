#include "offline/files/recording.hpp"

#include "common/base/errors.hpp"

namespace spectrad {

Recording::Recording(const std::string& path, const Overwrite& overwrite, Framing framing,
                     NpyArray frame)
    : FrameWriter(create_file(path, overwrite), Medium::file,
                  has_npy_suffix(path) ? Framing::raw : framing),
      path_(path) {
  if (!has_npy_suffix(path)) return;
  frame.shape.insert(frame.shape.begin(), 0);
  array_ = std::move(frame);
  write_npy_header();
  whole_bytes_ = ::lseek(fd(), 0, SEEK_END);
}

void Recording::write(const FrameHeader& header, const std::byte* payload,
                      const WriteLimits& limits) {
  try {
    FrameWriter::write(header, payload, limits);
  } catch (const Error& error) {
    [[maybe_unused]] const int fails_on_a_pipe = ::ftruncate(fd(), whole_bytes_);
    throw fault("cannot write {}: {}", path_, error.what());
  }
  whole_bytes_ = ::lseek(fd(), 0, SEEK_CUR);
  if (array_) {
    ++array_->shape.front();
    write_npy_header();
  }
}

void Recording::write_npy_header() {
  const std::string header = encode_npy_header(*array_);
  if (::pwrite(fd(), header.data(), header.size(), 0) != static_cast<ssize_t>(header.size())) {
    throw fault("cannot write {}: {}", path_, errno_text());
  }
}

}  // namespace spectrad
