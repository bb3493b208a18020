#include "daemon/publish/publisher.hpp"

namespace spectrad {

void Publisher::offer(const Frame& frame) {
  if (frames_seen_++ % context_.settings.every != 0) return;
  if (context_.settings.data == Data::magnitudes)
    return distribute({frame.header, frame.magnitudes});

  Parcel parcel{frame.header, frame.spectra};
  set_extents(parcel.header, context_.extents);
  parcel.header.type = ValueType::spectra;
  parcel.header.scale = Scale::linear;
  parcel.header.first_bin = 0;
  distribute(parcel);
}

}  // namespace spectrad
