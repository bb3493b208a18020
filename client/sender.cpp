#include <sys/socket.h>

#include "base/errors.hpp"
#include "client/connection.hpp"
#include "io/frame_writer.hpp"
#include "spectrad/client.hpp"
#include "wire/header.hpp"

namespace spectrad {
namespace {

FrameHeader first_header(const Sender::Options& options) {
  const std::uint64_t line_bits = std::uint64_t{options.samples} * options.bits_per_sample;
  if (options.lines == 0 || line_bits == 0 || line_bits % 8 != 0 ||
      line_bits / 8 > kMaxFrameBytes / options.lines) {
    throw bad_call("{} x {} samples of {} bits is not 1 byte to 1 GiB, in lines of whole bytes",
                   options.lines, options.samples, options.bits_per_sample);
  }
  FrameHeader header;
  set_extents(header, {options.lines, options.samples, line_bits / 8 * options.lines});
  return header;
}

Error cut_off(const std::string& url, const std::string& why) {
  return fault("{} stopped taking frames ({}); the daemon's log says why", url, why);
}

}  // namespace

struct Sender::Stream {
  Stream(const std::string& address, const Options& options)
      : url(address),
        header(first_header(options)),
        writer(connect_to(address, deadline_after(options.wait)), FrameWriter::Medium::socket,
               options.framing) {}

  std::string url;
  FrameHeader header;  // of the next frame
  FrameWriter writer;
};

Sender::Sender(const std::string& url, const Options& options)
    : stream_(std::make_unique<Stream>(url, options)) {}
Sender::Sender(Sender&& other) noexcept = default;
Sender& Sender::operator=(Sender&& other) noexcept = default;
Sender::~Sender() = default;

std::size_t Sender::frame_bytes() const {
  return stream_->header.payload_bytes;
}

void Sender::send(const void* data, std::size_t bytes) {
  send(data, bytes, {});
}

void Sender::send(const void* data, std::size_t bytes, const Stamp& stamp) {
  if (bytes != frame_bytes()) throw bad_call("a frame has {} bytes, not {}", frame_bytes(), bytes);
  FrameHeader& header = stream_->header;
  header.sequence = stamp.sequence.value_or(header.sequence);
  header.source_ns = stamp.source_ns.value_or(monotonic_ns());
  header.tag = stamp.tag;
  try {
    stream_->writer.write(header, static_cast<const std::byte*>(data), {});
  } catch (const Error& error) {
    throw cut_off(stream_->url, error.what());
  }
  ++header.sequence;
}

void Sender::finish() {
  // The daemon closes its side in turn. If it left anything unread, that comes as a reset.
  const int socket = stream_->writer.fd();
  ::shutdown(socket, SHUT_WR);
  wait_for(socket, POLLIN, nullptr);
  char byte = 0;
  const ssize_t count = ::recv(socket, &byte, 1, 0);
  if (count < 0) throw cut_off(stream_->url, errno_text());
  if (count > 0) throw fault("{} sends data, so it is not a daemon's source", stream_->url);
}

}  // namespace spectrad
