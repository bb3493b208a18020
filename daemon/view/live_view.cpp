#include "daemon/view/live_view.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/build.hpp"
#include "common/base/json_text.hpp"
#include "daemon/monitor/status.hpp"
#include "daemon/view/page.hpp"
#include "daemon/view/routes.hpp"

namespace spectrad {
namespace {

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
      origin_check_(settings),
      tap_(tap),
      store_(io) {
  for (int output = 0; output < settings.layout.output_count(); ++output) {
    pictures_.emplace_back(io, tap, store_, output);
  }
}

HttpServer::Routes LiveView::routes() {
  HttpServer::Routes routes;
  // The page itself holds no secret, so a link from anywhere may open it.
  for (const PageFile& file : kPageFiles) {
    routes[file.name == std::string_view("index.html") ? "/" : std::string("/view/") + file.name] =
        [&file](const auto& /*request*/, const auto& respond) {
          respond({200, content_type_of(file.name), file.text});
        };
  }
  for (int output = 0; output < settings_.layout.output_count(); ++output) {
    routes["/view/frame/" + settings_.layout.outputs[output].name] =
        same_origin_only([this, output](const auto& request, const auto& respond) {
          pictures_[output].forget_if_stale(metrics_.processed);
          pictures_[output].answer(request, respond);
        });
  }
  routes["/view/frame"] = same_origin_only(
      [this](const auto& request, const auto& respond) { pictures_[0].answer(request, respond); });
  routes["/view/region"] = same_origin_only(region_route(store_, tap_));
  routes["/view/row"] = same_origin_only(row_route(store_, tap_));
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

HttpServer::Reply LiveView::status() {
  if (Clock::now() >= period_expiry_) {
    period_ = summary_.next();
    period_expiry_ = after(Seconds(0.5));
  }
  const Layout& layout = settings_.layout;
  nlohmann::json status{
      {"version", SPECTRAD_VERSION},
      {"engine", engine_},
      {"source", settings_.source.url.text},
      {"publishers", nlohmann::json::array()},
      {"waitsForClient", settings_.source.url.is_file() && metrics_.received == 0},
      {"rate", period_.rate()},
      {"isDropping", period_.dropped + period_.dropped_for_clients > 0},
      {"axis",
       {{"step", settings_.axis.step},
        {"unit", settings_.axis.unit},
        {"origin", settings_.axis.origin},
        {"lineStep", settings_.axis.line_step.value_or(0)},
        {"placeStep", settings_.axis.place_step.value_or(0)}}},
      {"places", layout.scan.places},
      {"slowest", describe_slowest(metrics_)},
      {"stages", nlohmann::json::object()}};
  // JavaScript's numbers have only 53 bits.
  for (nlohmann::json& frame : status["slowest"]) frame["sequence"] = frame["sequence"].dump();
  for (int output = 0; output < layout.output_count(); ++output) {
    const bool is_en_face = layout.has_picture(output) && layout.scan.places > 1;
    status["outputs"].push_back({{"name", layout.outputs[output].name}, {"isEnFace", is_en_face}});
  }
  const nlohmann::json counters = describe_counters(metrics_);
  if (layout.scan.groups_frames()) status["lostPlaces"] = counters.at("places_lost");
  status["dropped"] = counters.at("dropped");
  for (const PublisherMetrics& publisher : metrics_.publishers) {
    status["publishers"].push_back({{"url", publisher.url},
                                    {"clients", publisher.clients.load()},
                                    {"dropped", publisher.dropped.load()},
                                    {"error", publisher.recording.read().error}});
  }
  for (const auto& [word, stage] : kStages) {
    const Distribution& times = period_.latencies[stage];
    if (times.count() > 0) status["stages"][word] = {times.quantile(0.5), times.quantile(0.99)};
  }
  return {200, "application/json", json_text(status)};
}

}  // namespace spectrad
