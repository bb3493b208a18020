#include "daemon/publish/publisher.hpp"

namespace spectrad {

void Publisher::offer(const Frame& frame) {
  if (frames_seen_++ % context_.settings.every != 0) return;
  if (context_.settings.data == Data::magnitudes)
    return distribute({frame.header, frame.magnitudes});

  OutgoingFrame outgoing{frame.header, frame.spectra};
  set_extents(outgoing.header, context_.extents);
  outgoing.header.type = ValueType::spectra;
  outgoing.header.scale = Scale::linear;
  outgoing.header.first_bin = 0;
  distribute(outgoing);
}

}  // namespace spectrad
