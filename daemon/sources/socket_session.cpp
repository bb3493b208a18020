#include <sys/socket.h>

#include <array>
#include <boost/asio/post.hpp>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "common/transport/frame_parser.hpp"
#include "daemon/sources/session.hpp"

namespace spectrad {
namespace {

class SocketSession final : public Session, public std::enable_shared_from_this<SocketSession> {
 public:
  SocketSession(Socket socket, Framing framing, const Extents& extents, Intake& intake, Done done)
      : socket_(std::move(socket)),
        framing_(framing),
        extents_(extents),
        intake_(intake),
        done_(std::move(done)),
        parser_(framing, extents),
        knows_framing_(framing != Framing::raw) {}

  // The session does not read without a slot, which applies back-pressure to the sender.
  void resume() override {
    if (slot_) return;
    slot_ = intake_.try_slot();
    intake_.set_paused(!slot_);
    last_byte_ns_ = monotonic_ns();
    if (slot_) knows_framing_ ? read() : read_opening();
  }

  // Bytes that wait unread show that it was the daemon that was held up.
  Seconds silent_for() override {
    if (!slot_ || has_unread_bytes(socket_)) return Seconds(0);
    return Seconds(to_seconds(monotonic_ns() - last_byte_ns_));
  }

  bool owes_a_frame() const override { return parser_.partial_bytes() + opening_.size() > 0; }
  bool is_empty() override { return !owes_a_frame() && !has_unread_bytes(socket_); }
  Socket& socket() override { return socket_; }
  void abort() override { socket_.close(); }

  void stop_reading() override {
    is_stopped_ = true;
    ErrorCode ignored;
    socket_.cancel(ignored);
  }

  std::uint64_t discard_unread() override {
    // On TCP, reading lets in what still waits on the sender's side, though a fast sender never
    // runs dry. On a Unix socket, bytes that are left unread are what makes the sender fail.
    ErrorCode ignored;
    const bool is_tcp = socket_.local_endpoint(ignored).protocol().family() != AF_UNIX;
    const Deadline deadline = after(Seconds(0.1));
    std::array<char, 1 << 16> scratch;
    std::uint64_t bytes = parser_.partial_bytes() + opening_.size();
    while (is_tcp && has_unread_bytes(socket_) && Clock::now() < deadline) {
      bytes += socket_.read_some(asio::buffer(scratch), ignored);
    }
    bytes += socket_.available(ignored);
    const std::uint64_t frame_bytes = header_bytes_of(framing_) + extents_.bytes;
    return ceil_div(bytes, frame_bytes);
  }

 private:
  /// Under raw framing, the first bytes say whether the sender has native headers after all.
  void read_opening() {
    if (is_stopped_) return;
    socket_.async_read_some(asio::buffer(opening_bytes_), [self = shared_from_this()](
                                                              ErrorCode error, std::size_t bytes) {
      self->opening_.append(self->opening_bytes_.data(), bytes);
      self->on_opening(error ? Opening::samples : classify_opening(self->opening_));
    });
  }

  void on_opening(Opening opening) {
    last_byte_ns_ = monotonic_ns();
    if (opening == Opening::undecided) return read_opening();
    if (opening == Opening::web_request) return refuse("it sends an HTTP request, not spectra");
    if (opening == Opening::native) {
      framing_ = Framing::native;
      parser_ = FrameParser(framing_, extents_);
    }
    knows_framing_ = true;
    read();
  }

  void read() {
    if (is_stopped_) return;
    const FrameParser::Space space = parser_.space(slot_->data());
    const auto handler = [self = shared_from_this()](ErrorCode error, std::size_t bytes) {
      error ? self->on_error(error) : self->on_bytes(bytes);
    };
    if (opening_.empty()) {
      return socket_.async_read_some(asio::buffer(space.data, space.size), handler);
    }
    const std::size_t bytes = opening_.copy(static_cast<char*>(space.data), space.size);
    opening_.erase(0, bytes);
    asio::post(socket_.get_executor(), [handler, bytes] { handler({}, bytes); });
  }

  void on_bytes(std::size_t bytes) {
    last_byte_ns_ = monotonic_ns();
    if (parser_.partial_bytes() == 0) first_byte_ns_ = last_byte_ns_;
    try {
      const bool is_whole = parser_.advance(bytes);
      // Refusing a frame before its payload is read makes the connection fail for the sender.
      intake_.check_format(parser_.header());
      if (!is_whole) return read();
    } catch (const Error& error) {
      return refuse(error.what());
    }

    FrameHeader sent = parser_.header();
    const bool has_sequence = framing_ == Framing::native;
    if (!has_sequence) sent.sequence = intake_.next_sequence();
    const std::uint64_t number = has_sequence ? intake_.follow(sent.sequence) : frames_++;
    intake_.deliver(std::move(slot_), sent, first_byte_ns_, number);
    resume();
  }

  void refuse(const std::string& why) { done_({"is closed: " + why, Drop::malformed}); }

  void on_error(ErrorCode error) {
    if (is_stopped_) return;
    const std::string description = !socket_.is_open() ? "stalled while another waited"
                                    : error == asio::error::eof
                                        ? "left"
                                        : "was lost (" + error.message() + ")";
    if (parser_.partial_bytes() == 0) return done_({description, std::nullopt});
    done_({fmt::format("{}, {} bytes into a frame of {}; that frame is dropped", description,
                       parser_.partial_bytes(), extents_.bytes),
           Drop::incomplete});
  }

  Socket socket_;
  Framing framing_;
  const Extents extents_;
  Intake& intake_;
  const Done done_;
  FrameParser parser_;
  bool knows_framing_;
  bool is_stopped_ = false;
  std::array<char, kOpeningBytes> opening_bytes_{};
  std::string opening_;  // The first bytes, until the parser has had them.
  Lease slot_;
  std::uint64_t frames_ = 0;  // This count numbers the frames if the sender does not.
  std::uint64_t first_byte_ns_ = 0;
  std::uint64_t last_byte_ns_ = 0;
};

}  // namespace

std::shared_ptr<Session> make_socket_session(Socket socket, Framing framing, const Extents& extents,
                                             Intake& intake, Session::Done done) {
  return std::make_shared<SocketSession>(std::move(socket), framing, extents, intake,
                                         std::move(done));
}

}  // namespace spectrad
