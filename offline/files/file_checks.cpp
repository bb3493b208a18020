#include "offline/files/file_checks.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/join.hpp>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "common/base/errors.hpp"

namespace spectrad {

std::optional<FileKind> container_of(std::string_view start) {
  struct Signature {
    std::string_view bytes;
    FileKind kind;
    std::size_t at = 0;
  };
  // Each has four bytes or more, so that samples hardly ever match one by chance.
  constexpr std::array<Signature, 21> kSignatures{{
      {"PK\3\4", {"a ZIP, .npz or .oct"}},
      {{"II*\0", 4}, {"a TIFF", ".tif"}},
      {{"MM\0*", 4}, {"a TIFF", ".tif"}},
      {{"II+\0\x08\0", 6}, {"a TIFF", ".tif"}},
      {{"MM\0+\0\x08", 6}, {"a TIFF", ".tif"}},
      {"\x89PNG", {"a PNG"}},
      {"\x89HDF", {"an HDF5", ".h5"}},
      {"MATLAB", {"a MATLAB", ".mat"}},
      {"WAVEfmt ", {"a WAV", ".wav"}, 8},
      {"AVI LIST", {"an AVI"}, 8},
      {"RIFF", {"a WAV or AVI"}},
      {"RF64", {"a WAV", ".wav"}},
      {"TDSm", {"a TDMS"}},
      {"\xd4\xc3\xb2\xa1", {"a pcap"}},
      {"\xa1\xb2\xc3\xd4", {"a pcap"}},
      {"\x4d\x3c\xb2\xa1", {"a pcap"}},
      {"\n\r\r\n", {"a pcapng"}},
      {"ustar", {"a tar"}, 257},
      {{"\x1f\x8b\x08\0", 4}, {"a gzip"}},
      {"\x1f\x8b\x08\x08", {"a gzip"}},
      {"\x11\xde\x78\x4a", {"an octproz-framed"}},
  }};
  for (const auto& [bytes, kind, at] : kSignatures) {
    if (at < start.size() && start.substr(at, bytes.size()) == bytes) return kind;
  }
  return std::nullopt;
}

bool has_text_suffix(const std::string& path) {
  constexpr std::array kSuffixes{".csv", ".json", ".tsv", ".txt", ".xml"};
  const std::string suffix = lower_case(std::filesystem::path(path).extension().string());
  return std::find(kSuffixes.begin(), kSuffixes.end(), suffix) != kSuffixes.end();
}

namespace {

struct SearchedKey {
  const char* name;
  int FrameShape::*member;
  int lowest;
  int highest;
  bool is_count;  ///< Whether the key counts lines or samples, and not bytes of padding.
};

/// Any size has divisors. An instrument's count is likely to be a round number, or a little off the
/// one that the user believes in.
bool is_likely_count(int value, int present) {
  const bool is_power_of_two = (value & (value - 1)) == 0;
  return value % 50 == 0 || value % 64 == 0 || (is_power_of_two && value * 4 >= present) ||
         std::abs(value - present) <= std::max(1, present / 16);
}

std::string fitting_values(std::uint64_t bytes, FrameShape frame, const SearchedKey& key) {
  constexpr std::size_t kMostValues = 2;
  constexpr int kFarthest = 1 << 16;
  const int present = frame.*key.member;
  std::vector<std::string> values;
  for (int distance = 1; distance <= kFarthest && values.size() < kMostValues; ++distance) {
    for (const int value : {present - distance, present + distance}) {
      if (value < key.lowest || value > key.highest) continue;
      if (key.is_count && !is_likely_count(value, present)) continue;
      frame.*key.member = value;
      const bool has_whole_groups = frame.extents().columns % traits_of(frame.format).group == 0;
      if (has_whole_groups && bytes >= frame.bytes() && bytes % frame.bytes() == 0) {
        values.push_back(std::to_string(value));
      }
    }
  }
  return values.empty() ? "" : fmt::format("{}: {}", key.name, boost::join(values, " or "));
}

/// Padding is taken to be small, and much smaller than the samples that it goes with.
int most_padding(std::size_t sample_bytes, std::size_t most) {
  return static_cast<int>(std::min(sample_bytes / 8, most));
}

std::string fitting_sample_counts(std::uint64_t bytes, const FrameShape& frame) {
  return fitting_values(
      bytes, frame,
      {"frame.samples", &FrameShape::samples, 2, std::min(4 * frame.samples, 1 << 16), true});
}

}  // namespace

std::string fitting_line_counts(std::uint64_t bytes, const FrameShape& frame) {
  return fitting_values(bytes, frame,
                        {"frame.lines", &FrameShape::lines, 1, 4 * frame.lines, true});
}

std::string fitting_layouts(std::uint64_t bytes, const FrameShape& frame) {
  const int line_padding = most_padding(frame.sample_bytes(), 128);
  const int frame_padding = most_padding(frame.sample_bytes() * frame.lines, 1024);
  // A header and a footer take the same room, so the one that is in use, if any, is searched.
  const SearchedKey of_frame =
      frame.footer != 0 ? SearchedKey{"frame.footer", &FrameShape::footer, 0, frame_padding, false}
                        : SearchedKey{"frame.header (or frame.footer)", &FrameShape::header, 0,
                                      frame_padding, false};
  const SearchedKey of_line =
      frame.line_header != 0
          ? SearchedKey{"frame.line_header", &FrameShape::line_header, 0, line_padding, false}
          : SearchedKey{"frame.line_footer (or frame.line_header)", &FrameShape::line_footer, 0,
                        line_padding, false};
  return boost::join_if(
      std::vector{fitting_line_counts(bytes, frame), fitting_sample_counts(bytes, frame),
                  fitting_values(bytes, frame, of_frame), fitting_values(bytes, frame, of_line)},
      "; ", [](const std::string& values) { return !values.empty(); });
}

bool is_likely_header(std::uint64_t bytes, const FrameShape& frame) {
  constexpr std::uint64_t kMostHeaderBytes = 16 << 10;
  return bytes % frame.bytes() <= kMostHeaderBytes && fitting_line_counts(bytes, frame).empty() &&
         fitting_sample_counts(bytes, frame).empty();
}

}  // namespace spectrad
