#pragma once

#include "offline/files/new_file.hpp"
#include "offline/files/recording/frame_file.hpp"
#include "offline/files/recording/side_files.hpp"
#include "offline/files/recording_format.hpp"

namespace spectrad {

/// Saves frames under a name, in any format. When a TIFF stack or NAME.json is full, it goes on in
/// a numbered part, which has side files of its own. A stack of a scan's cross-sections gets a
/// blank page for each result that a volume lacks.
class Recording {
 public:
  struct Options {
    std::string path;
    Overwrite overwrite;
    RecordingFormat format;
    bool side_files = true;
    std::uint64_t max_tiff_bytes = kMaxTiffBytes;
    std::uint64_t max_json_bytes = kMaxSideJsonBytes;
    int first_part = 1;  ///< A part after 1 continues a recording that has begun.
    /// Whether the name has just been made from the time, so that its folder need not be searched.
    bool has_new_name = false;
    /// It is called before each page that stands for a lost result, and may throw to refuse it.
    std::function<void()> before_lost_page = [] {};
  };

  /// Throws an Error unless the file, and all parts of an earlier recording of its name, are absent
  /// or may be overwritten.
  Recording(Options options, RecordingLayout layout);

  /// Throws an Error that names the file if the frame could not be written whole.
  void write(const FrameHeader& header, const std::byte* payload, const WriteLimits& limits = {},
             const Provenance& provenance = {});

  /// Whether the frame is part of a volume that this stack has begun.
  bool belongs_in_stack(const FrameHeader& header, const Provenance& provenance) const;

  /// Says that the last volume is over, so that the places at its end are lost if they have not
  /// come. No frame may follow. It throws as write() does.
  void end_volume();

  /// Lets the disk begin on what has been written. It may wait while the disk is busy.
  void begin_sync() const;

  /// Syncs every part with its side files, and their folder. The recording is complete only when
  /// this has returned. It throws an Error that names the file, and takes no frame afterwards.
  void finish(const std::function<void()>& on_progress = [] {});

  /// The path of the present part.
  const std::string& path() const { return part_.path; }

  /// Says why a side file is missing or incomplete. It is empty if none is.
  const std::string& side_file_error() const { return side_file_error_; }

 private:
  struct Part {
    void sync(const std::function<void()>& on_progress) const;

    std::string path;
    std::unique_ptr<FrameFile> file{};
    std::optional<SideFiles> side_files{};
  };

  void append(const FrameHeader& header, const std::byte* payload, const WriteLimits& limits,
              const Provenance& provenance);
  void append_lost(const PageRun& pages, const Provenance& provenance);
  void insert_late(std::size_t newer_pages, const FrameHeader& header, const std::byte* payload,
                   const Provenance& provenance);
  void open_next_part();
  void begin_file(Descriptor file, Part& part) const;
  void note_side_file_error();

  Options options_;
  RecordingLayout layout_;
  int next_part_;
  Part part_;
  std::vector<Part> full_parts_;  // Kept open, so that no frame waits for their sync.
  std::string side_file_error_;

  std::optional<VolumeCursor> cursor_;  // Only a stack that fills its volumes has one.
  FrameHeader last_header_;
  std::uint64_t lost_pages_ = 0;
  std::uint64_t left_out_ = 0;
};

/// Removes a recording that got no frame, and its side files. A pipe or a device stays.
void remove_empty_recording(const std::string& path) noexcept;

}  // namespace spectrad
