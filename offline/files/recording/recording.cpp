#include "offline/files/recording/recording.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <cmath>
#include <filesystem>

#include "common/base/errors.hpp"
#include "offline/files/new_file.hpp"
#include "pipeline/scan/planner.hpp"

namespace spectrad {
namespace {

void remove_old_parts(const std::string& path, const Overwrite& overwrite) {
  check_can_create(path, overwrite);
  OldParts old_parts;
  old_parts.check_can_remove(path, overwrite);
  for (const std::string& part : old_parts.of(path)) {
    if (::unlink(part.c_str()) != 0) throw bad_settings("cannot remove {}: {}", part, errno_text());
    remove_side_files(part);
    spdlog::info("removed {}, a part of the recording that is overwritten", part);
  }
}

/// Returns the file that `path` leads to, if it is a symbolic link.
std::string target_of(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path target = std::filesystem::canonical(path, missing);
  return missing ? path : target.native();
}

/// Even if no new side files are wanted, the old ones would describe other frames.
void clear_side_files(const std::string& path, const Overwrite& overwrite) {
  check_can_create(path, overwrite);
  if (!overwrite.allowed) return set_side_files_aside(path);
  remove_side_files(path);
  remove_side_files(target_of(path));
}

std::optional<std::uint64_t> index_of(const Provenance& provenance) {
  return FrameIdentity{provenance.number, provenance.scan_offset}.index();
}

}  // namespace

Recording::Recording(Options options, RecordingLayout layout)
    : options_(std::move(options)), layout_(std::move(layout)), next_part_(options_.first_part) {
  if (layout_.fills_volumes(options_.format)) cursor_.emplace(layout_.volume);
  if (next_part_ == 1 && !options_.has_new_name)
    remove_old_parts(options_.path, options_.overwrite);
  open_next_part();
}

void Recording::open_next_part() {
  // Closing old parts saves descriptors. Their data has long been written, so they sync at once.
  constexpr std::size_t kMostFullParts = 16;
  if (full_parts_.size() == kMostFullParts) {
    full_parts_.front().sync([] {});
    full_parts_.erase(full_parts_.begin());
  }
  Part next{path_of_part(options_.path, next_part_++)};
  clear_side_files(next.path, options_.overwrite);
  Descriptor file = create_file(next.path, options_.overwrite);
  try {
    begin_file(std::move(file), next);
  } catch (const std::exception&) {
    remove_empty_recording(next.path);
    throw;
  }
  if (part_.file) full_parts_.push_back(std::move(part_));
  part_ = std::move(next);
  note_side_file_error();
}

void Recording::begin_file(Descriptor file, Part& part) const {
  const RecordingFormat& format = options_.format;
  try {
    part.file =
        format.container == Container::tiff
            ? make_tiff_stack(std::move(file), options_.max_tiff_bytes, page_scale_of(layout_))
            : make_framed_file(
                  std::move(file), format.framing,
                  format.container == Container::npy ? std::optional(layout_.frame) : std::nullopt);
  } catch (const Error& error) {
    throw fault("cannot write {}: {}", part.path, error.what());
  }
  if (options_.side_files && can_have_side_files(part.path)) {
    part.side_files.emplace(part.path, format, layout_, options_.max_json_bytes);
  }
}

void Recording::write(const FrameHeader& header, const std::byte* payload,
                      const WriteLimits& limits, const Provenance& provenance) {
  if (cursor_ && header.place() >= layout_.volume.places) {
    spdlog::warn("{}: the daemon has more than scan.places, so lost places get no page", path());
    cursor_.reset();
  }
  if (!cursor_) return append(header, payload, limits, provenance);
  using Kind = VolumeCursor::Step::Kind;
  const VolumeCursor::Step step = cursor_->locate(header, index_of(provenance));
  if (step.kind != Kind::nowhere) last_header_ = header;
  switch (step.kind) {
    case Kind::nowhere: ++left_out_; break;
    case Kind::late: insert_late(step.newer_pages, header, payload, provenance); break;
    case Kind::new_volume: append_lost(cursor_->rest(), provenance); [[fallthrough]];
    case Kind::onward:
      append_lost(step.passed, provenance);
      append(header, payload, limits, provenance);
  }
  cursor_->take(header, step);
}

bool Recording::belongs_in_stack(const FrameHeader& header, const Provenance& provenance) const {
  return cursor_ &&
         cursor_->locate(header, index_of(provenance)).kind != VolumeCursor::Step::Kind::new_volume;
}

void Recording::end_volume() {
  if (cursor_) append_lost(cursor_->rest(), {});
}

/// The pages take the generation of the last frame, which `provenance` describes.
void Recording::append_lost(const PageRun& pages, const Provenance& provenance) {
  if (pages.first == pages.end) return;
  FrameHeader header = layout_.header;
  header.generation = last_header_.generation;
  header.scale = last_header_.scale;
  header.range = last_header_.range;
  header.stream_id = pages.stream_id;
  header.volume_number = pages.volume;
  const std::vector<float> blank(header.payload_bytes / sizeof(float) + 1,
                                 header.type == ValueType::f32 ? NAN : 0);
  for (std::uint64_t page = pages.first; page < pages.end; ++page) {
    options_.before_lost_page();
    header.place_number = page / layout_.volume.repeats;
    append(header, reinterpret_cast<const std::byte*>(blank.data()), {},
           {0, provenance.settings, 0, true});
    ++lost_pages_;
  }
}

/// The row comes last, so that a kill leaves a torn page marked as lost.
void Recording::insert_late(std::size_t newer_pages, const FrameHeader& header,
                            const std::byte* payload, const Provenance& provenance) try {
  const bool is_inserted =
      part_.file->replace(newer_pages, header, payload) &&
      (!part_.side_files || part_.side_files->replace(newer_pages, header, provenance));
  is_inserted ? --lost_pages_ : ++left_out_;
  note_side_file_error();
} catch (const Error& error) {
  throw fault("cannot write {}: {}", part_.path, error.what());
}

void Recording::append(const FrameHeader& header, const std::byte* payload,
                       const WriteLimits& limits, const Provenance& provenance) {
  const auto add_row = [&] {
    return !part_.side_files || part_.side_files->add(header, provenance);
  };
  if (!part_.file->has_room_for(header) || !add_row()) {
    open_next_part();
    spdlog::info("the recording goes on in {}", part_.path);
    add_row();
  }
  note_side_file_error();
  try {
    part_.file->write(header, payload, limits);
  } catch (const Error& error) {
    if (part_.side_files) part_.side_files->take_back();
    throw fault("cannot write {}: {}", part_.path, error.what());
  }
}

void Recording::begin_sync() const {
  // A failure is reported by finish().
  ::sync_file_range(part_.file->fd(), 0, 0, SYNC_FILE_RANGE_WRITE);
}

void Recording::note_side_file_error() {
  if (side_file_error_.empty() && part_.side_files) side_file_error_ = part_.side_files->error();
}

void Recording::Part::sync(const std::function<void()>& on_progress) const {
  sync_file(file->fd(), path, on_progress);
  if (side_files) side_files->sync(on_progress);
}

void Recording::finish(const std::function<void()>& on_progress) {
  if (lost_pages_ > 0) spdlog::warn("{}: {} blank pages stand for lost ones", path(), lost_pages_);
  if (left_out_ > 0) {
    spdlog::warn("{}: {} results have no page, since they came twice, too late or before the scan",
                 path(), left_out_);
  }
  for (const Part& part : std::exchange(full_parts_, {})) part.sync(on_progress);
  std::exchange(part_, Part{part_.path}).sync(on_progress);
  if (!can_have_side_files(path())) return;
  sync_folder_of(path());
  if (std::filesystem::is_symlink(path())) sync_folder_of(target_of(path()));
}

void remove_empty_recording(const std::string& path) noexcept try {
  if (!can_have_side_files(path) || std::filesystem::is_symlink(path)) return;
  ::unlink(path.c_str());
  remove_side_files(path);
} catch (const std::exception& error) {
  spdlog::warn("cannot remove the empty {}: {}", path, error.what());
}

}  // namespace spectrad
