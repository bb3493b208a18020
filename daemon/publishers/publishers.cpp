#include "daemon/publishers/publishers.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <boost/asio/post.hpp>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "daemon/publishers/publisher.hpp"

namespace spectrad {

void Publishers::open(bool is_first) {
  publishers_.resize(settings_.publishers.size());
  for (const bool files : {false, true}) {
    for (std::size_t i = 0; i < publishers_.size(); ++i) {
      if (settings_.publishers[i].url.is_file() == files) publishers_[i] = make(i, is_first);
    }
  }
}

FilePublisher& Publishers::find_recorder(const std::string& name,
                                         const RecordCommand& command) const {
  std::vector<std::string> names;
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < publishers_.size(); ++i) {
    const PublisherSettings& publisher = settings_.publishers[i];
    if (!publisher.url.is_file()) continue;
    names.push_back(publisher.name.empty() ? publisher.key : in_quotes(publisher.name));
    if (name.empty() || name == publisher.name || name == publisher.key) found.push_back(i);
  }
  if (names.empty()) throw bad_settings("no entry of publish is a file");
  if (found.size() != 1) {
    throw bad_settings("expected the name of a file publisher ({}), got {}",
                       boost::join(names, ", "), in_quotes(name));
  }
  const PublisherSettings& publisher = settings_.publishers[found.front()];
  if (command.on && !has_time(publisher.url.path)) {
    throw bad_settings("each file needs its own name, so put {{time}} in {}.url", publisher.key);
  }
  if (command.volumes > 0 && settings_.layout.scan.places == 0) {
    throw bad_settings("volumes: scan.places is 0, so there are none");
  }
  return static_cast<FilePublisher&>(*publishers_[found.front()]);
}

std::unique_ptr<Publisher> Publishers::make(std::size_t index, bool is_first) {
  const PublisherSettings& publisher = settings_.publishers[index];
  const PublisherContext context{
      publisher,
      publisher.data == Data::spectra ? *resources_.spectra : *resources_.results[publisher.output],
      settings_.extents_of(publisher),
      metrics_.publishers[index],
      metrics_,
      give_up_,
      settings_.priority};
  const auto closed = [this, key = publisher.key](const std::optional<std::string>& failure) {
    if (!failure) return;
    asio::post(io_,
               guard_([this, message = key + ": " + *failure] { events_.on_failure(message); }));
  };

  switch (publisher.url.scheme.transport) {
    case Transport::socket:
      return make_socket_publisher(io_, policy_, context, make_socket_writer, events_.on_client);
    case Transport::shared_memory:
      return make_socket_publisher(io_, policy_, context, make_shm_writer, events_.on_client);
    case Transport::file: {
      auto recorder = std::make_unique<FilePublisher>(context, settings_, is_first, closed);
      recorder->add_check_to(watchdog_, settings_.flush_timeout);
      return recorder;
    }
    case Transport::zeromq:
#if SPECTRAD_HAS_ZMQ
      return make_zmq_publisher(
          policy_, context, [this] { asio::post(io_, guard_(events_.on_client)); }, closed);
#endif
    case Transport::udp:
    case Transport::simulator: break;
  }
  throw bad_settings("{}.url: this build cannot publish to {}", publisher.key, publisher.url.text);
}

bool Publishers::would_block() const {
  return std::any_of(publishers_.begin(), publishers_.end(), std::mem_fn(&Publisher::would_block));
}

void Publishers::finish() {
  for (const auto& publisher : publishers_) publisher->finish();
}

void Publishers::abandon_hung_recordings() {
  for (std::size_t i = 0; i < publishers_.size(); ++i) {
    if (metrics_.publishers[i].hangs && abandoned_.insert(publishers_[i].get()).second) {
      publishers_[i]->finish();
    }
  }
}

bool Publishers::are_waiting_for_disk() const {
  return std::any_of(publishers_.begin(), publishers_.end(),
                     std::mem_fn(&Publisher::waits_for_disk));
}

void Publishers::shed_clients_blocking_since(Deadline since) {
  std::uint64_t clients = 0;
  for (const PublisherMetrics& publisher : metrics_.publishers) clients += publisher.clients;
  for (std::size_t i = 0; clients > 1 && i < publishers_.size(); ++i) {
    if (publishers_[i]->shed_client_blocking_since(since)) {
      spdlog::warn("{}: a client holds the others up, and gets no more frames",
                   settings_.publishers[i].key);
    }
  }
}

bool Publishers::finished() const {
  return std::all_of(publishers_.begin(), publishers_.end(), [&](const auto& publisher) {
    return publisher->finished() || abandoned_.count(publisher.get()) != 0;
  });
}

}  // namespace spectrad
