#include "daemon/sources/source.hpp"

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "offline/simulator/simulator.hpp"

namespace spectrad {

std::unique_ptr<Source> make_source(const Settings& settings, std::unique_ptr<FrameFeed> file,
                                    ListenPolicy& policy, Intake& intake, Source::Ended ended) {
  const SourceSettings& source = settings.source;
  switch (source.url.scheme.transport) {
    case Transport::socket:
      return make_connected_source(settings, make_socket_session, policy, intake, std::move(ended));
    case Transport::shared_memory:
      return make_connected_source(settings, make_shm_session, policy, intake, std::move(ended));
    case Transport::udp: return make_udp_source(settings, policy, intake, std::move(ended));
    case Transport::zeromq:
#if SPECTRAD_HAS_ZMQ
      return make_zmq_source(settings, policy, intake, std::move(ended));
#else
      break;
#endif
    case Transport::file:
      return make_paced_source(std::move(file), source.rate, intake, std::move(ended));
    case Transport::simulator:
      return make_paced_source(std::make_unique<Simulator>(settings.layout.frame,
                                                           settings.layout.scan, source.simulation),
                               source.rate, intake, std::move(ended));
  }
  throw bad_settings("source.url: this build cannot read from {}", source.url.text);
}

}  // namespace spectrad
