#include "daemon/view/live_view.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/build.hpp"
#include "daemon/view/page.hpp"

namespace spectrad {
namespace {

constexpr Seconds kLongPollTimeout{1};
// Frames are tapped for this long after a request, so that none is missed before the next.
constexpr Seconds kWatchDuration{2};

const char* content_type_of(const std::filesystem::path& name) {
  if (name.extension() == ".html") return "text/html; charset=utf-8";
  if (name.extension() == ".css") return "text/css; charset=utf-8";
  if (name.extension() == ".svg") return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

}  // namespace

LiveView::LiveView(asio::io_context& io, const Settings& settings, const Metrics& metrics,
                   std::string engine, Tap& tap)
    : settings_(settings),
      metrics_(metrics),
      engine_(std::move(engine)),
      tap_(tap),
      origin_check_(settings),
      timeout_(io) {}

HttpServer::Routes LiveView::routes() {
  HttpServer::Routes routes;
  // The page itself holds no secret, so a link from anywhere may open it.
  for (const PageFile& file : kPageFiles) {
    routes[file.name == std::string_view("index.html") ? "/" : std::string("/view/") + file.name] =
        [&file](const auto& /*request*/, const auto& respond) {
          respond({200, content_type_of(file.name), file.text});
        };
  }
  routes["/view/frame"] = same_origin_only(
      [this](const auto& request, const auto& respond) { send_picture(request, respond); });
  routes["/view/status"] =
      same_origin_only([this](const auto& /*request*/, const auto& respond) { respond(status()); });
  return routes;
}

HttpServer::Route LiveView::same_origin_only(HttpServer::Route route) const {
  return [this, route = std::move(route)](const auto& request, const auto& respond) {
    const auto refusal = origin_check_.refusal_of(request);
    refusal ? respond(HttpServer::Reply::text(403, *refusal)) : route(request, respond);
  };
}

/// Answers a long poll. The query is the id of the picture that the page already has, and the
/// reply's first line is the new picture's id.
void LiveView::send_picture(const HttpServer::Request& request,
                            const HttpServer::Respond& respond) {
  tap_.watch_until(after(kWatchDuration), [this](const std::string& message) {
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

void LiveView::answer_waiting(const HttpServer::Reply& reply) {
  timeout_.cancel();
  for (const HttpServer::Respond& respond : std::exchange(waiting_, {})) respond(reply);
}

HttpServer::Reply LiveView::status() {
  if (Clock::now() >= period_expiry_) {
    period_ = summary_.next();
    period_expiry_ = after(Seconds(0.5));
  }
  nlohmann::json status{
      {"version", SPECTRAD_VERSION},
      {"engine", engine_},
      {"source", settings_.source.url.text},
      {"publishers", nlohmann::json::array()},
      {"waitsForClient", settings_.source.url.is_file() && metrics_.received == 0},
      {"rate", period_.rate()},
      {"isDropping", period_.dropped + period_.dropped_for_clients > 0},
      {"stages", nlohmann::json::object()}};
  for (const auto& [word, reason] : kDrops)
    status["dropped"][word] = metrics_.dropped(reason).load();
  for (const PublisherMetrics& publisher : metrics_.publishers) {
    status["publishers"].push_back({{"url", publisher.url},
                                    {"clients", publisher.clients.load()},
                                    {"dropped", publisher.dropped.load()}});
  }
  for (const auto& [word, stage] : kStages) {
    const Distribution& times = period_.latencies[stage];
    if (times.count() > 0) status["stages"][word] = {times.quantile(0.5), times.quantile(0.99)};
  }
  // Invalid bytes are replaced, because a path need not be UTF-8.
  return {200, "application/json",
          status.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

}  // namespace spectrad
