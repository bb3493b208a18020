#pragma once

#include "config/settings/settings.hpp"
#include "daemon/dataflow/frame.hpp"
#include "offline/files/recording/volume_cursor.hpp"

namespace spectrad {

/// Lets a number of whole volumes into a recording. It follows the scan's frames rather than the
/// results, so it knows where a volume begins and ends even if those places are lost.
class VolumeGate {
 public:
  struct Verdict {
    bool admits = true;      ///< Whether the payload may be recorded.
    bool completes = false;  ///< Whether the last volume is over after it.
  };

  explicit VolumeGate(const ScanShape& scan);

  /// From now on, admits only so many volumes, beginning with the next. With 0 it admits all.
  void limit_to(int volumes);

  /// Call it for every frame, with what the frame gave for this publisher.
  Verdict judge(const Payload& spectra, const Payload& payload, bool is_en_face);

 private:
  void follow(const Payload& spectra);

  const VolumeShape shape_;
  VolumeCursor frames_;
  int wanted_ = 0;
  int begun_ = 0;  // The volumes that have begun since limit_to().
  bool has_last_picture_ = false;
};

}  // namespace spectrad
