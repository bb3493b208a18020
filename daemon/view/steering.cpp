#include "daemon/view/steering.hpp"

#include <unistd.h>

#include <array>
#include <numeric>

#include "common/base/errors.hpp"
#include "common/base/json_text.hpp"
#include "config/settings/changes.hpp"
#include "config/settings/controls.hpp"
#include "daemon/monitor/status.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {
namespace {

std::string make_token() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof(bits)) != 0) {
    throw unavailable("no random numbers for the live view's token: {}", errno_text());
  }
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

/// It takes as long wherever the two differ, so that its time gives nothing of the secret away.
bool equals_secret(const std::string& given, const std::string& secret) {
  return given.size() == secret.size() &&
         std::inner_product(given.begin(), given.end(), secret.begin(), 0, std::bit_or<>(),
                            std::bit_xor<>()) == 0;
}

}  // namespace

/// One request of a page, which waits for its answer.
class Steering::Page final : public Caller {
 public:
  Page(const Steering& steering, const HttpServer::Request& request, HttpServer::Respond respond)
      : steering_(steering), is_gone_(request.is_gone), respond_(std::move(respond)) {}

  void answer(const ControlReply& reply) override {
    respond_({200, "application/json", steering_.describe(reply)});
  }
  bool is_gone() override { return is_gone_(); }
  bool tunes_by_hand() const override { return true; }

 private:
  const Steering& steering_;
  const std::function<bool()> is_gone_;
  const HttpServer::Respond respond_;
};

Steering::Steering(Commands& commands, const Metrics& metrics)
    : commands_(commands),
      metrics_(metrics),
      origin_check_(commands.settings()),
      token_(make_token()) {}

std::string Steering::address(const std::string& host_and_port) const {
  return fmt::format("http://{}/#token={}", host_and_port, token_);
}

HttpServer::Routes Steering::routes() {
  return {{"POST /view/command", guarded(&Steering::command)},
          {"POST /view/undo", guarded(&Steering::undo)}};
}

HttpServer::Route Steering::guarded(Order order) {
  return [this, order](const HttpServer::Request& request, const HttpServer::Respond& respond) {
    using Reply = HttpServer::Reply;
    if (const auto refusal = origin_check_.refusal_of(request)) {
      return respond(Reply::text(403, *refusal));
    }
    if (!equals_secret(request.authorization, "Bearer " + token_)) {
      return respond(Reply::text(403,
                                 "this is not the daemon's token, which is new at each start: open "
                                 "the address that its log or spectractl status gives"));
    }
    const auto page = std::make_shared<Page>(*this, request, respond);
    try {
      (this->*order)(request.body, page);
    } catch (const Error& error) {
      commands_.refuse_change(error.what(), page, "a page's request");
    }
  };
}

void Steering::command(const std::string& body, const Commands::CallerPtr& page) {
  const ControlRequest request = parse_control_request(body);
  switch (request.command) {
    case ControlCommand::status: return page->answer({});
    case ControlCommand::set:
      for (const std::string& assignment : request.set) config::check_control_value(assignment);
      break;
    case ControlCommand::capture_background:
    case ControlCommand::record: break;
    case ControlCommand::reload:
    case ControlCommand::reconfigure: throw bad_call("a page can neither reload nor reconfigure");
  }
  commands_.handle(request, page);
}

void Steering::undo(const std::string& key, const Commands::CallerPtr& page) {
  config::check_control_key(key);
  commands_.undo(key, page);
}

std::string Steering::describe(const ControlReply& reply) const {
  const config::LiveSettings& live = commands_.live();
  const Settings& settings = live.settings();
  nlohmann::json json{{"error", reply.error},
                      {"warnings", reply.warnings},
                      {"generation", metrics_.generation.load()},
                      {"controls", config::describe_controls(live)},
                      {"changes", config::changes_as_yaml(settings, live.values().overrides)},
                      {"hasVolumes", settings.layout.scan.places > 0},
                      {"recorders", nlohmann::json::array()}};
  for (const PublisherMetrics& publisher : metrics_.publishers) {
    if (!publisher.is_file) continue;
    const PublisherSettings& own = settings.publishers[publisher.index];
    json["recorders"]
        .emplace_back(describe_publisher(publisher))
        .update({{"key", own.key}, {"canStart", has_time(own.url.path)}});
  }
  return json_text(json);
}

}  // namespace spectrad
