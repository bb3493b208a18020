// libtiff links a page into the file before it has written the page's directory, so a kill could
// leave a link to nothing. Before 4.4 it also walks through all pages to add one. So it writes each
// page as if it were a file's first, and the page is linked in here once it is whole.
//
// A page's directory lies before its pixels. Otherwise tifffile would take the room between the
// first pixels and the second directory of a short stack for ImageJ's pages with no gaps.
#include <tiffio.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "common/base/build.hpp"
#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "common/transport/header.hpp"
#include "offline/files/new_file.hpp"
#include "offline/files/recording/frame_file.hpp"

namespace spectrad {
namespace {

constexpr std::string_view kEmptyTiff("II*\0\0\0\0\0", 8);
constexpr std::uint64_t kFirstLink = 4;
/// A directory needs less than this, besides its description.
constexpr std::uint64_t kDirectoryBytes = 320;

/// The file as libtiff sees it while it writes one page. Pixels go straight to the disk, whereas
/// the file's header and the page's directory are kept here.
class PageSink {
 public:
  PageSink(int fd, std::uint64_t directory_at, std::uint64_t pixels_at)
      : fd_(fd), directory_at_(directory_at), pixels_at_(pixels_at), end_(pixels_at) {}

  std::unique_ptr<TIFF, void (*)(TIFF*)> open() {
    return {TIFFClientOpen(
                "page", "wl", this, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; },
                [](thandle_t sink, void* data, tmsize_t bytes) {
                  of(sink).write({static_cast<const char*>(data), static_cast<std::size_t>(bytes)});
                  return bytes;
                },
                [](thandle_t sink, toff_t offset, int from) { return of(sink).seek(offset, from); },
                [](thandle_t) { return 0; }, [](thandle_t sink) -> toff_t { return of(sink).end_; },
                nullptr, nullptr),
            TIFFClose};
  }

  /// libtiff puts a directory at what it takes for the file's end.
  bool write_directory(TIFF* tiff) {
    end_ = directory_at_;
    return TIFFWriteDirectory(tiff) == 1 && end_ <= pixels_at_;
  }

  /// Writes the directory, and throws an Error if any write has failed.
  void finish() {
    if (failure_) std::rethrow_exception(failure_);
    write_at(fd_, directory_at_, directory_);
  }

  /// The bytes that point to this page.
  std::string_view link() const { return std::string_view(header_).substr(kFirstLink); }
  /// Where the link to the next page goes: after the directory's count and its entries.
  std::uint64_t next_link_at() const {
    std::uint32_t offset = 0;
    std::uint16_t entries = 0;
    std::memcpy(&offset, link().data(), sizeof offset);
    std::memcpy(&entries, &directory_.at(offset - directory_at_), sizeof entries);
    return offset + sizeof entries + std::uint64_t{12} * entries;
  }

 private:
  static PageSink& of(thandle_t handle) { return *static_cast<PageSink*>(handle); }

  toff_t seek(toff_t offset, int from) {
    return position_ = offset + (from == SEEK_END ? end_ : from == SEEK_CUR ? position_ : 0);
  }

  /// An exception must not pass through libtiff, so it is kept for finish().
  void write(std::string_view bytes) try {
    const std::uint64_t at = std::exchange(position_, position_ + bytes.size());
    end_ = std::max(end_, position_);
    if (at < directory_at_) {
      header_.replace(at, bytes.size(), bytes);
    } else if (at >= pixels_at_) {
      write_at(fd_, at, bytes);
    } else {
      directory_.resize(end_ - directory_at_);
      directory_.replace(at - directory_at_, bytes.size(), bytes);
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }

  int fd_;
  std::uint64_t directory_at_;
  std::uint64_t pixels_at_;
  std::uint64_t end_;
  std::uint64_t position_ = 0;
  std::string header_{kEmptyTiff};
  std::string directory_;
  std::exception_ptr failure_;
};

/// Transposes a band of rows at a time, so that the values being read stay in the cache.
template <std::size_t kBytes>
void transpose_values(const std::byte* from, std::size_t rows, std::size_t columns, std::byte* to) {
  constexpr std::size_t kBand = 16;
  for (std::size_t first = 0; first < rows; first += kBand) {
    const std::size_t end = std::min(rows, first + kBand);
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = first; row < end; ++row) {
        std::memcpy(to + (column * rows + row) * kBytes, from + (row * columns + column) * kBytes,
                    kBytes);
      }
    }
  }
}

class TiffStack final : public FrameFile {
 public:
  TiffStack(Descriptor file, std::uint64_t max_bytes, PageScale scale)
      : file_(std::move(file)), max_bytes_(max_bytes), scale_(std::move(scale)) {
    write_at(file_.get(), 0, kEmptyTiff);
  }

  int fd() const override { return file_.get(); }

  bool has_room_for(const FrameHeader& header) const override {
    return next_pixels_at() + header.payload_bytes <= max_bytes_;
  }

  void write(const FrameHeader& header, const std::byte* payload, const WriteLimits&) override try {
    add_page(header, pixels_of(header, payload));
  } catch (const Error&) {
    cut_back(file_.get(), end_);
    throw;
  }

  bool replace(std::size_t newer_frames, const FrameHeader& header,
               const std::byte* payload) override {
    if (newer_frames >= pages_) return false;
    const std::uint64_t newest_at = end_ - header.payload_bytes;
    const std::uint64_t pitch = next_pixels_at() - newest_at;
    write_at(file_.get(), newest_at - newer_frames * pitch,
             {reinterpret_cast<const char*>(pixels_of(header, payload)), header.payload_bytes});
    return true;
  }

 private:
  std::uint64_t next_directory_at() const { return round_up(end_, 2); }
  /// Pixels start at multiples of 8, so that a reader can map their values.
  std::uint64_t next_pixels_at() const {
    return round_up(next_directory_at() + kDirectoryBytes + scale_.description.size(), 8);
  }

  const std::byte* pixels_of(const FrameHeader& header, const std::byte* payload) {
    const std::size_t bytes = value_bytes(header.type);
    if (std::uint64_t{header.rows} * header.columns * bytes != header.payload_bytes) {
      throw fault("a frame's {} bytes are not {} x {} values", header.payload_bytes, header.rows,
                  header.columns);
    }
    if (header.has(ResultFlag::projected)) return payload;
    pixels_.resize(header.payload_bytes);
    const auto transpose = bytes == 1   ? transpose_values<1>
                           : bytes == 2 ? transpose_values<2>
                                        : transpose_values<4>;
    transpose(payload, header.rows, header.columns, pixels_.data());
    return pixels_.data();
  }

  void add_page(const FrameHeader& header, const std::byte* pixels) {
    const bool is_projected = header.has(ResultFlag::projected);
    const std::uint32_t width = is_projected ? header.columns : header.rows;
    const std::uint32_t height = is_projected ? header.rows : header.columns;
    PageSink sink(file_.get(), next_directory_at(), next_pixels_at());
    const auto tiff = sink.open();
    const auto set = [&](ttag_t tag, auto value) {
      return TIFFSetField(tiff.get(), tag, value) == 1;
    };
    const auto bytes = static_cast<tmsize_t>(header.payload_bytes);
    const bool encoded =
        tiff && set(TIFFTAG_IMAGEWIDTH, width) && set(TIFFTAG_IMAGELENGTH, height) &&
        set(TIFFTAG_ROWSPERSTRIP, height) && set(TIFFTAG_SAMPLESPERPIXEL, 1) &&
        set(TIFFTAG_BITSPERSAMPLE, static_cast<int>(8 * value_bytes(header.type))) &&
        set(TIFFTAG_SAMPLEFORMAT,
            header.type == ValueType::f32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT) &&
        set(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) &&
        set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
        set(TIFFTAG_COMPRESSION, COMPRESSION_NONE) &&
        set(TIFFTAG_SOFTWARE, "spectrad " SPECTRAD_VERSION) &&
        // The name tells a reader that this page was not transposed.
        (!is_projected || set(TIFFTAG_PAGENAME, "en face")) &&
        (scale_.description.empty() ||
         (set(TIFFTAG_IMAGEDESCRIPTION, scale_.description.c_str()) &&
          set(TIFFTAG_XRESOLUTION, scale_.across) && set(TIFFTAG_YRESOLUTION, scale_.down) &&
          set(TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE))) &&
        TIFFWriteRawStrip(tiff.get(), 0, const_cast<std::byte*>(pixels), bytes) == bytes &&
        sink.write_directory(tiff.get());
    if (!encoded) throw fault("libtiff refused a page of {} x {}", width, height);
    sink.finish();
    write_at(file_.get(), link_at_, sink.link());
    link_at_ = sink.next_link_at();
    end_ = next_pixels_at() + header.payload_bytes;
    ++pages_;
  }

  Descriptor file_;
  std::uint64_t max_bytes_;
  PageScale scale_;
  std::uint64_t pages_ = 0;
  std::uint64_t end_ = kEmptyTiff.size();
  std::uint64_t link_at_ = kFirstLink;
  std::vector<std::byte> pixels_;
};

}  // namespace

std::unique_ptr<FrameFile> make_tiff_stack(Descriptor file, std::uint64_t max_bytes,
                                           PageScale scale) {
  return std::make_unique<TiffStack>(std::move(file), max_bytes, std::move(scale));
}

}  // namespace spectrad
