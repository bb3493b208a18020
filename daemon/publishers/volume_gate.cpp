#include "daemon/publishers/volume_gate.hpp"

#include <algorithm>

#include "offline/files/recording/side_files.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad {

VolumeGate::VolumeGate(const ScanShape& scan) : shape_(volume_of(scan)), frames_(shape_) {}

void VolumeGate::limit_to(int volumes) {
  wanted_ = volumes;
  begun_ = 0;
  has_last_picture_ = false;
}

void VolumeGate::follow(const Payload& spectra) {
  const FrameHeader& header = spectra.header;
  const FrameIdentity identity{spectra.number, spectra.settings->tuning.scan_offset};
  const VolumeCursor::Step step = frames_.locate(header, identity.index());
  // A sender that comes in the middle of a volume has not lost its first places.
  const bool is_known = frames_.newest() && frames_.newest()->stream_id == header.stream_id;
  const bool counts = begun_ > 0 || is_known || step.passed.end < shape_.repeats;
  if (wanted_ > 0 && counts && step.kind == VolumeCursor::Step::Kind::new_volume) ++begun_;
  frames_.take(header, step);
}

VolumeGate::Verdict VolumeGate::judge(const Payload& spectra, const Payload& payload,
                                      bool is_en_face) {
  const bool was_over = begun_ > wanted_;
  if (shape_.places > 0 && spectra.slot) follow(spectra);
  if (wanted_ == 0) return {};
  if (begun_ == 0) return {false};

  // A place or a picture that lacks its last frames is brought out by a later frame.
  const VolumeCursor::Page& newest = *frames_.newest();
  const std::uint64_t place = newest.number / shape_.repeats;
  const FrameHeader& header = payload.header;
  const bool is_of_earlier_volume = was_over || header.stream_id != newest.stream_id ||
                                    header.volume() != newest.volume || header.place() > place;
  const bool awaits_result =
      payload.slot ? is_of_earlier_volume || (!is_en_face && header.place() < place) : is_en_face;
  const bool has_ended = newest.number + 1 == shape_.pages() && !awaits_result;

  const int volume = begun_ - (is_of_earlier_volume ? 1 : 0);
  has_last_picture_ = has_last_picture_ || (payload.slot && volume >= wanted_);
  // A count that starts anew is believed only after some frames, and the picture waits for that.
  const bool may_still_come = is_en_face && !has_last_picture_ &&
                              newest.number <= std::max<std::uint64_t>(shape_.repeats, 2);
  const Verdict verdict{volume >= 1 && volume <= wanted_,
                        begun_ + (has_ended ? 1 : 0) > wanted_ && !may_still_come};
  if (verdict.completes) limit_to(0);
  return verdict;
}

}  // namespace spectrad
