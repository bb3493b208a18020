#include "daemon/publishers/volume_gate.hpp"

#include "offline/files/recording/side_files.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad {

VolumeGate::VolumeGate(const ScanShape& scan) : shape_(volume_of(scan)), frames_(shape_) {}

void VolumeGate::limit_to(int volumes) {
  wanted_ = volumes;
  begun_ = 0;
}

void VolumeGate::follow(const Payload& spectra) {
  const FrameHeader& header = spectra.header;
  const FrameIdentity identity{spectra.number, spectra.settings->tuning.scan_offset};
  const VolumeCursor::Step step = frames_.locate(header, identity.index());
  // A sender that comes in the middle of a volume has not lost its first places.
  const bool is_known = frames_.newest() && frames_.newest()->stream_id == header.stream_id;
  const bool counts = begun_ > 0 || is_known || step.passed.end == 0;
  if (wanted_ > 0 && counts && step.kind == VolumeCursor::Step::Kind::new_volume) ++begun_;
  frames_.take(header, step);
}

VolumeGate::Verdict VolumeGate::judge(const Payload& spectra, const Payload& payload,
                                      bool is_en_face) {
  if (shape_.places > 0 && spectra.slot) follow(spectra);
  if (wanted_ == 0) return {};
  if (begun_ == 0) return {false};

  // A place or a picture that lacks its last frames is brought out by a later frame.
  const VolumeCursor::Page& newest = *frames_.newest();
  const std::uint64_t place = newest.number / shape_.repeats;
  const FrameHeader& header = payload.header;
  const bool is_of_earlier_volume = header.stream_id != newest.stream_id ||
                                    header.volume() != newest.volume || header.place() > place;
  const bool awaits_result =
      payload.slot ? is_of_earlier_volume || (!is_en_face && header.place() < place) : is_en_face;
  const bool has_ended = newest.number + 1 == shape_.pages() && !awaits_result;

  const int volume = begun_ - (is_of_earlier_volume ? 1 : 0);
  const Verdict verdict{volume >= 1 && volume <= wanted_, begun_ + (has_ended ? 1 : 0) > wanted_};
  if (verdict.completes) limit_to(0);
  return verdict;
}

}  // namespace spectrad
