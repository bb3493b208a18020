#include "offline/files/recording/volume_cursor.hpp"

#include <algorithm>

namespace spectrad {

VolumeCursor::Step VolumeCursor::locate(const FrameHeader& header,
                                        std::optional<std::uint64_t> index) const {
  const std::uint64_t place = header.volume() * shape_.places + header.place();
  if (!index && place == 0 && header.repeats() == 0) return {Step::Kind::nowhere};
  // These are the pages that can be the frame's own.
  std::uint64_t first = header.place() * shape_.repeats;
  std::uint64_t end = first + shape_.repeats;
  if (index && *index / shape_.repeats == place) {
    first += *index % shape_.repeats;
    end = first + 1;
  }

  const auto is_in_volume = [&](const Page& page) {
    return page.stream_id == header.stream_id && page.volume == header.volume();
  };
  const Step begins{Step::Kind::new_volume, {header.stream_id, header.volume(), 0, first}};
  const bool stays = !recent_.empty() && is_in_volume(recent_.back());
  if (stays) {
    const std::uint64_t next = recent_.back().number + 1;
    if (next < end) {
      return {Step::Kind::onward, {header.stream_id, header.volume(), next, std::max(first, next)}};
    }
    // A sender may number each volume from 0 again, so only a close neighbour overtakes page 0.
    if (end == 1 && next >= std::min<std::uint64_t>(shape_.pages(), 3)) return begins;
  }
  if (header.repeats() > 0) return begins;  // Late frames give no combined result.
  const auto awaited = std::find_if(recent_.rbegin(), recent_.rend(), [&](const Page& page) {
    return page.is_lost && is_in_volume(page) && page.number >= first && page.number < end;
  });
  if (awaited != recent_.rend()) {
    return {Step::Kind::late, {}, static_cast<std::size_t>(awaited - recent_.rbegin())};
  }
  return stays && header.sequence == newest_sequence_ ? Step{Step::Kind::nowhere} : begins;
}

void VolumeCursor::take(const FrameHeader& header, const Step& step) {
  switch (step.kind) {
    case Step::Kind::nowhere: return;
    case Step::Kind::late: recent_[recent_.size() - 1 - step.newer_pages].is_lost = false; return;
    case Step::Kind::new_volume: pass_over(rest()); break;
    case Step::Kind::onward: break;
  }
  pass_over(step.passed);
  recent_.push_back({header.stream_id, header.volume(), step.passed.end, false});
  newest_sequence_ = header.sequence;
}

PageRun VolumeCursor::rest() const {
  const Page* const page = newest();
  if (page == nullptr) return {};
  return {page->stream_id, page->volume, page->number + 1, shape_.pages()};
}

void VolumeCursor::pass_over(const PageRun& run) {
  const std::uint64_t kept = std::min<std::uint64_t>(run.end - run.first, kMostReordering);
  for (std::uint64_t page = run.end - kept; page < run.end; ++page) {
    recent_.push_back({run.stream_id, run.volume, page, true});
  }
}

}  // namespace spectrad
