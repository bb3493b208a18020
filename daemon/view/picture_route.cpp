#include "daemon/view/picture_route.hpp"

#include <utility>

namespace spectrad {
namespace {

constexpr Seconds kLongPollTimeout{1};
// Frames are tapped for this long after a request, so that none is missed before the next.
constexpr Seconds kWatchDuration{2};

}  // namespace

PictureRoute::PictureRoute(asio::io_context& io, Tap& tap, int output)
    : tap_(tap), output_(output), timeout_(io) {}

void PictureRoute::answer(const HttpServer::Request& request, const HttpServer::Respond& respond) {
  watched_until_ = after(kWatchDuration);
  tap_.watch_until(output_, watched_until_, [this](const std::string& message) {
    picture_id_ = std::to_string(wall_ns());
    picture_ = {200, "application/octet-stream", picture_id_ + '\n' + message};
    answer_waiting(picture_);
  });
  if (!picture_id_.empty() && request.query != picture_id_) return respond(picture_);

  waiting_.push_back(respond);
  if (waiting_.size() > 1) return;
  timeout_.expires_at(after(kLongPollTimeout));
  timeout_.async_wait([this](ErrorCode cancelled) {
    if (!cancelled) answer_waiting({204, "text/plain", ""});
  });
}

void PictureRoute::forget_if_stale(std::uint64_t frames_processed) {
  const bool has_moved_on = std::exchange(frames_processed_, frames_processed) != frames_processed;
  if (has_moved_on && Clock::now() >= watched_until_) picture_id_.clear();
}

void PictureRoute::answer_waiting(const HttpServer::Reply& reply) {
  timeout_.cancel();
  for (const HttpServer::Respond& respond : std::exchange(waiting_, {})) respond(reply);
}

}  // namespace spectrad
