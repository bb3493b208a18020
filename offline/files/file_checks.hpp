// Finds out why a file does not hold the frames that the settings describe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "pipeline/frame_shape.hpp"

namespace spectrad {

/// Every signature lies within this many bytes of a file's start.
inline constexpr std::size_t kSignatureBytes = 512;

/// A well-known kind of file.
struct FileKind {
  std::string_view name;      ///< Such as "a TIFF".
  std::string_view suffix{};  ///< The ending under which it is read, if it can be.
};

/// Returns the kind of file that begins with these bytes.
std::optional<FileKind> container_of(std::string_view start);

/// Whether the name's ending promises text.
bool has_text_suffix(const std::string& path);

/// Whether what `bytes` leave over after whole frames is likely to be a file's header.
bool is_likely_header(std::uint64_t bytes, const FrameShape& frame);

/// Lists the likely changes of one key each that would make `bytes` a whole number of frames, such
/// as "frame.lines: 500 or 250; frame.samples: 1024". The values nearest to the present ones come
/// first. It is empty if there are none.
std::string fitting_layouts(std::uint64_t bytes, const FrameShape& frame);

/// Like fitting_layouts(), for `frame.lines` alone, where the size of a line is certain.
std::string fitting_line_counts(std::uint64_t bytes, const FrameShape& frame);

}  // namespace spectrad
