#pragma once

#include <boost/circular_buffer.hpp>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "common/base/descriptor.hpp"
#include "offline/files/axis.hpp"
#include "offline/files/npy.hpp"
#include "offline/files/recording/volume_cursor.hpp"
#include "offline/files/recording_format.hpp"
#include "pipeline/layout.hpp"

namespace spectrad {

/// What all of a recording's frames have in common.
struct RecordingLayout {
  /// Whether a recording gives each lost result a page, so that the others lie where they belong.
  bool fills_volumes(const RecordingFormat& format) const {
    return format.container == Container::tiff && volume.places > 0 && every == 1 &&
           !header.has(ResultFlag::projected);
  }

  NpyArray frame;
  FrameHeader header{};  ///< Any frame's header; only its shape and type are used.
  int first_bin = 0;     ///< May be negative, unlike the header's first bin.
  Axis axis{};
  std::string output{};      ///< The results' name, if that is known.
  bool has_numbers = false;  ///< Whether the table needs each frame's number in its scan.
  int second_fft_size = 0;   ///< 0 if the rows are no Doppler bins, or that is not known.
  int lines_in_row = 1;      ///< 0 if the rows are no lines, or that is not known.
  VolumeShape volume{};
  int every = 1;  ///< The publisher takes one frame of so many.
};

VolumeShape volume_of(const ScanShape& scan, Repeats repeats = Repeats::each);
RecordingLayout layout_of_spectra(const Layout& layout, const Axis& axis);
RecordingLayout layout_of_results(const Layout& layout, int output, const Axis& axis);

/// What a side file says of a frame beyond its header. Only the daemon and `replay` know it.
struct Provenance {
  std::uint64_t number = 0;  ///< The frame's number as its sender counts.
  /// Returns a JSON object with the `settings` and `curves` of the frame's generation.
  std::function<std::string()> settings{};
  std::int64_t scan_offset = 0;
  bool is_lost = false;  ///< Whether the frame only stands for one that was lost.
};

/// Writes NAME.json and NAME.csv as a recording grows. A failed write ends only the side file
/// that it hit.
class SideFiles {
 public:
  SideFiles(const std::string& path, const RecordingFormat& format, const RecordingLayout& layout,
            std::uint64_t max_json_bytes);

  /// Call it before the frame is written, so that a kill leaves no frame without its row. It adds
  /// nothing and returns false if the frame's generation needs new side files, since these are
  /// full.
  bool add(const FrameHeader& header, const Provenance& provenance);

  /// Does the same for a late frame, whose row replaces the one that `newer_rows` have followed.
  bool replace(std::size_t newer_rows, const FrameHeader& header, const Provenance& provenance);

  /// Takes back the last row, whose frame could not be written.
  void take_back();

  /// See sync_file().
  void sync(const std::function<void()>& on_progress) const;

  /// Says why a side file could not be written. It is empty if both are whole.
  const std::string& error() const { return json_.error().empty() ? csv_.error() : json_.error(); }

 private:
  /// A file that grows by whole pieces, each of which is put before a fixed `ending`.
  class Text {
   public:
    Text(std::string path, std::string_view ending);

    /// The piece takes the place of the last `replaced` bytes, and must be no shorter.
    void append(const std::string& piece, std::size_t replaced = 0);
    void take_back();
    void give_up(const std::string& why);
    void sync(const std::function<void()>& on_progress) const;

    std::uint64_t size() const { return bytes_ + ending_.size(); }
    const std::string& error() const { return error_; }

   private:
    std::string path_;
    std::string_view ending_;
    Descriptor file_;
    std::string error_;        // Nothing more is written after an error.
    std::uint64_t bytes_ = 0;  // The size without the ending.
    std::uint64_t bytes_before_last_ = 0;
  };

  bool add_generation(const FrameHeader& header, const Provenance& provenance);
  std::string row_of(const FrameHeader& header, const Provenance& provenance) const;

  Text json_;
  Text csv_;
  std::uint64_t max_json_bytes_;
  bool has_numbers_;
  bool marks_lost_;
  boost::circular_buffer<std::string> last_rows_;  // A late frame may replace one of these.
  std::optional<std::uint32_t> generation_;
  std::map<std::string, std::string> last_curves_;  // Each step's last written curve, as JSON.
};

/// Whether this is a regular file with a name of its own, unlike /dev/stdout.
bool can_have_side_files(const std::string& path);

/// Renames the side files of an earlier recording of this name, as to NAME.json.~1~.
void set_side_files_aside(const std::string& path);

/// Removes the side files of an earlier recording of this name, and leaves anybody else's.
void remove_side_files(const std::string& path);

}  // namespace spectrad
