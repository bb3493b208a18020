// A TIFF's grey pages, as an array of pages x rows x columns.
#include <tiffio.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "offline/files/arrays/block_array.hpp"
#include "offline/files/arrays/readers.hpp"

namespace spectrad {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

/// tifffile says this of a stack for which it has written only the first page's directory.
constexpr std::string_view kOneDirectory = R"("truncated": true)";

/// Before 4.5, libtiff has one handler of errors for the whole process.
thread_local std::array<char, 256> tiff_complaint{};

void require_of_tiff(bool is_good, std::uint64_t page) {
  if (is_good) return;
  throw bad_settings("it is damaged or cut short at page {}: {}", page + 1, tiff_complaint.data());
}

template <class Value>
Value tiff_tag(TIFF* tiff, std::uint32_t tag, Value value = {}) {
  TIFFGetField(tiff, tag, &value);
  return value;
}

/// A page is stored in tiles, or in strips, which are as wide as the page.
struct TiffPieces {
  explicit TiffPieces(TIFF* tiff)
      : is_tiled(TIFFIsTiled(tiff) != 0),
        rows(tiff_tag<std::uint32_t>(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_IMAGELENGTH)),
        columns(tiff_tag<std::uint32_t>(tiff, is_tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_IMAGEWIDTH)),
        count(is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) {
    if (!is_tiled) rows = std::min<std::uint64_t>(rows, tiff_tag(tiff, TIFFTAG_ROWSPERSTRIP, ~0U));
  }

  bool is_tiled;
  std::uint64_t rows;
  std::uint64_t columns;
  std::uint32_t count;
};

/// Describes the present page as an array of one page.
ArrayInfo describe_page(TIFF* tiff, bool is_of_imagej) {
  const auto colours = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  const auto photometric = tiff_tag<std::uint16_t>(tiff, TIFFTAG_PHOTOMETRIC);
  // ImageJ's palette is only how it showed grey values.
  if (colours != 1 || (photometric == PHOTOMETRIC_PALETTE && !is_of_imagej)) {
    throw bad_settings(
        "it is a colour TIFF, with {}; expected grey pages. tifffile takes an axis of 3 or 4 for "
        "colours, unless it is given photometric='minisblack'",
        colours != 1 ? fmt::format("{} values a pixel", colours) : "a palette");
  }
  if (const auto depth = tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH, 1); depth > 1) {
    throw bad_settings("its page is a volume of {} slices; expected a page for each slice", depth);
  }
  const auto bits = tiff_tag<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE, 1);
  const auto format = tiff_tag<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  constexpr std::string_view kKindOfFormat = "?uifu?c";
  const char kind = format < kKindOfFormat.size() ? kKindOfFormat[format] : '?';
  const auto type = parse_npy_type(kind + std::to_string(bits / 8));
  if (!type || bits % 8 != 0) {
    throw bad_settings(
        "its pixels have {} bits in sample format {}; expected integers or floats of 8, 16, 32 or "
        "64 bits",
        bits, format);
  }
  return {*type,
          {1, tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
           tiff_tag<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)}};
}

bool is_uncompressed(TIFF* tiff) {
  return tiff_tag<std::uint16_t>(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE;
}

void check_page_is_whole(TIFF* tiff, const ArrayInfo& info, std::uint64_t file_bytes,
                         std::uint64_t page) {
  const auto compression = tiff_tag<std::uint16_t>(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(compression) == 0) {
    throw bad_settings("its compression has the code {}, which this libtiff lacks", compression);
  }
  const TiffPieces pieces(tiff);
  std::uint64_t stored = 0;
  bool is_whole = true;
  for (std::uint32_t piece = 0; piece < pieces.count && is_whole; ++piece) {
    const std::uint64_t bytes = TIFFGetStrileByteCount(tiff, piece);
    is_whole =
        bytes > 0 && bytes <= file_bytes && TIFFGetStrileOffset(tiff, piece) <= file_bytes - bytes;
    stored += bytes;
  }
  if (!is_whole || (is_uncompressed(tiff) && stored / info.type.bytes < count_items(info.shape))) {
    throw bad_settings("it is cut short: page {} lacks some of its pixels", page + 1);
  }
  check_piece_size("strip or tile", pieces.rows * pieces.columns, info.type.bytes);
}

/// ImageJ says how many pages there are, and so does tifffile where it writes only one directory.
std::uint64_t pages_described(const std::string& description, const ArrayInfo& page) {
  constexpr std::string_view kImages = "\nimages=";
  if (const std::size_t at = description.find(kImages); at != std::string::npos) {
    return std::strtoull(&description[at + kImages.size()], nullptr, 10);
  }
  if (description.find(kOneDirectory) == std::string::npos) return 0;
  try {
    return count_items(nlohmann::json::parse(description).at("shape").get<Shape>()) /
           std::max<std::uint64_t>(count_items(page.shape), 1);
  } catch (const nlohmann::json::exception&) {
    return 0;
  }
}

class TiffArray final : public BlockArray {
 public:
  /// `pages` has the offset of each one's directory.
  TiffArray(Tiff tiff, Shape pages, const ArrayInfo& info, std::uint64_t piece_rows,
            const ArrayAddress& address)
      : BlockArray(info,
                   std::min(block_items_for(piece_rows * info.shape[2], info.type.bytes),
                            info.shape[1] * info.shape[2]),
                   &address),
        tiff_(std::move(tiff)),
        pages_(std::move(pages)) {}

 private:
  void load(const Block& block, std::byte* items) override {
    TIFF* const tiff = tiff_.get();
    const std::uint64_t page = block.start[0];
    if (TIFFCurrentDirOffset(tiff) != pages_[page]) {
      require_of_tiff(TIFFSetSubDirectory(tiff, pages_[page]) != 0, page);
    }
    const TiffPieces pieces(tiff);
    const std::size_t item_bytes = info().type.bytes;
    check_piece_size("strip or tile", pieces.rows * pieces.columns, item_bytes);
    const Buffer piece = allocate_host(pieces.rows * pieces.columns * item_bytes);
    const std::uint64_t across = ceil_div(info().shape[2], pieces.columns);
    const std::uint64_t bottom = block.start[1] + block.lengths[1];
    const std::uint64_t right = block.start[2] + block.lengths[2];
    for (std::uint64_t y = block.start[1], y_end = 0; y < bottom; y = y_end) {
      y_end = std::min(bottom, (y / pieces.rows + 1) * pieces.rows);
      for (std::uint64_t x = block.start[2], x_end = 0; x < right; x = x_end) {
        x_end = std::min(right, (x / pieces.columns + 1) * pieces.columns);
        unpack(pieces, y / pieces.rows * across + x / pieces.columns, piece.get(), page);
        for (std::uint64_t row = y; row < y_end; ++row) {
          const std::uint64_t to = (row - block.start[1]) * block.lengths[2] + x - block.start[2];
          const std::uint64_t from = row % pieces.rows * pieces.columns + x % pieces.columns;
          std::memcpy(items + to * item_bytes, piece.get() + from * item_bytes,
                      (x_end - x) * item_bytes);
        }
      }
    }
  }

  void unpack(const TiffPieces& pieces, std::uint64_t index, std::byte* piece, std::uint64_t page) {
    const auto read = pieces.is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    const auto bytes = static_cast<tmsize_t>(pieces.rows * pieces.columns * info().type.bytes);
    require_of_tiff(read(tiff_.get(), static_cast<std::uint32_t>(index), piece, bytes) > 0, page);
  }

  Tiff tiff_;
  Shape pages_;
};

Tiff open_with_libtiff(const std::string& path) {
  TIFFSetWarningHandler(nullptr);
  TIFFSetErrorHandler([](const char*, const char* format, va_list values) {
    std::vsnprintf(tiff_complaint.data(), tiff_complaint.size(), format, values);
  });
  // A mapped file would count as memory, and would raise a signal if it shrank.
  Tiff tiff(TIFFOpen(path.c_str(), "rm"), TIFFClose);
  if (!tiff)
    throw bad_settings("it is no TIFF, or is damaged or cut short: {}", tiff_complaint.data());
  return tiff;
}

}  // namespace

std::unique_ptr<ArrayFile> open_tiff(const ArrayAddress& address) {
  InputFile file(address.path, address.progress);
  Tiff owner = open_with_libtiff(address.path);
  TIFF* const tiff = owner.get();
  const std::string description = tiff_tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
  const bool is_of_imagej = description.rfind("ImageJ=", 0) == 0;
  ArrayInfo info = describe_page(tiff, is_of_imagej);
  const std::uint64_t described = pages_described(description, info);
  const std::uint64_t piece_rows = TiffPieces(tiff).rows;

  // In such a stack, the other pages' pixels simply follow the first's.
  if (described > 1 && TIFFLastDirectory(tiff) != 0 && is_uncompressed(tiff) &&
      TIFFIsTiled(tiff) == 0) {
    info.shape.front() = described;
    info.type.big_endian = TIFFIsBigEndian(tiff) != 0 && info.type.bytes > 1;
    return std::make_unique<BareArray>(std::move(file), TIFFGetStrileOffset(tiff, 0), info);
  }

  Shape pages;
  for (std::uint64_t page = 0;; ++page) {
    if (const std::string text = tiff_tag<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION, "");
        text.find(kOneDirectory) != std::string::npos && pages_described(text, info) > 1) {
      throw bad_settings(
          "its page {} stands for a whole stack, beside other pages; save it without "
          "tifffile's truncate",
          page + 1);
    }
    const bool is_thumbnail =
        (tiff_tag<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
    if (page == 0 || !is_thumbnail) {
      if (const ArrayInfo next = describe_page(tiff, is_of_imagej);
          next.describe() != info.describe()) {
        throw bad_settings("its page {} is {}, but the first is {}", page + 1, next.describe(),
                           info.describe());
      }
      check_page_is_whole(tiff, info, file.size().value_or(0), page);
      pages.push_back(TIFFCurrentDirOffset(tiff));
    }
    if (TIFFLastDirectory(tiff) != 0) break;
    require_of_tiff(TIFFReadDirectory(tiff) != 0, page + 1);
  }
  if (pages.size() < described) {
    throw bad_settings("it is cut short: {} of its {} pages are there", pages.size(), described);
  }
  info.shape.front() = pages.size();
  return std::make_unique<TiffArray>(std::move(owner), std::move(pages), info, piece_rows, address);
}

}  // namespace spectrad
