// A WAV or RF64 recording, as the file's own codes.
#include <sndfile.h>

#include <array>
#include <cstring>
#include <regex>

#include "common/base/errors.hpp"
#include "offline/files/arrays/block_array.hpp"
#include "offline/files/arrays/readers.hpp"

namespace spectrad {
namespace {

using Sound = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

NpyType type_of_sound(SNDFILE* sound, const SF_INFO& format) {
  const bool big_endian = sf_command(sound, SFC_RAW_DATA_NEEDS_ENDSWAP, nullptr, 0) == SF_TRUE;
  switch (format.format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8: return {'u', 1};
    case SF_FORMAT_PCM_16: return {'i', 2, big_endian};
    case SF_FORMAT_PCM_24: return {'i', 4};
    case SF_FORMAT_PCM_32: return {'i', 4, big_endian};
    case SF_FORMAT_FLOAT: return {'f', 4, big_endian};
    case SF_FORMAT_DOUBLE: return {'f', 8, big_endian};
    default: throw bad_settings("its samples are compressed; expected plain integers or floats");
  }
}

class WavArray final : public BlockArray {
 public:
  WavArray(Sound sound, const SF_INFO& format, const ArrayInfo& info, const ArrayAddress& address)
      : BlockArray(info, block_items_for(format.channels, info.type.bytes), &address),
        sound_(std::move(sound)),
        file_bytes_(InputFile(address.path, address.progress).size().value_or(0)),
        has_24_bits_((format.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_24) {}

  /// libsndfile takes what there is of a truncated file, and says so only in its log.
  void check_is_whole() override {
    std::array<char, 1 << 14> log{};
    sf_command(sound_.get(), SFC_GET_LOG_INFO, log.data(), log.size() - 1);
    const std::regex sizes(R"((?:RIFF|RIFX|Riff size|data) : (\d{1,18}) \(should be (\d{1,18})\))");
    for (std::cregex_iterator size(log.data(), log.data() + std::strlen(log.data()), sizes), end;
         size != end; ++size) {
      const std::uint64_t claimed = std::stoull((*size)[1]);
      const std::uint64_t held = std::stoull((*size)[2]);
      // A program that writes to a pipe cannot know the size, and claims about 2 or 4 GiB.
      const bool is_unknown = claimed >> 32 == 0 && (claimed + 0x1000) % (1U << 31) < 0x1100;
      // Some writers count the 8 bytes of a chunk's own header.
      if (claimed <= held + 8 || (is_unknown && claimed >> 30 != 0)) continue;
      throw bad_settings("it is cut short: {} of its {} bytes are there", held, claimed);
    }
    // A recorder that is killed, or that passes 4 GiB, leaves too small a size in the header.
    std::cmatch riff;
    if (!std::regex_search(log.data(), riff, std::regex(R"((?:RIF[FX]|Riff size) : (\d{1,18}))")))
      return;
    constexpr std::uint64_t kMostTagBytes = 1024;  // Some players append an ID3 tag.
    const std::uint64_t read = items() * (has_24_bits_ ? 3 : info().type.bytes);
    const std::uint64_t counted = std::max<std::uint64_t>(std::stoull(riff[1]), read);
    if (file_bytes_ <= counted + kMostTagBytes) return;
    throw bad_settings(
        "its header counts only {} of its {} bytes, as when a recorder is killed or passes 4 GiB. "
        "To read them all, give frame.format, and an offset to the first sample, often 44",
        counted, file_bytes_);
  }

 private:
  void load(const Block& block, std::byte* items) override {
    SNDFILE* const sound = sound_.get();
    const auto start = static_cast<sf_count_t>(block.start.front());
    const auto count = static_cast<sf_count_t>(block.items);
    const auto bytes = static_cast<sf_count_t>(block.items * info().type.bytes);
    auto* const codes = reinterpret_cast<int*>(items);
    if (sf_seek(sound, start, SEEK_SET) != start ||
        (has_24_bits_ ? sf_read_int(sound, codes, count) != count
                      : sf_read_raw(sound, items, bytes) != bytes)) {
      throw fault("cannot read it: {}", sf_error(sound) != 0
                                            ? sf_strerror(sound)
                                            : "it has become shorter since it was opened");
    }
    // libsndfile moves a code to the highest bits of its int.
    if (has_24_bits_) std::for_each(codes, codes + count, [](int& code) { code /= 256; });
  }

  Sound sound_;
  std::uint64_t file_bytes_;
  bool has_24_bits_;
};

}  // namespace

std::unique_ptr<ArrayFile> open_wav(const ArrayAddress& address) {
  SF_INFO format{};
  Sound sound(sf_open(address.path.c_str(), SFM_READ, &format), sf_close);
  if (!sound) throw bad_settings("it is no WAV file, or is damaged: {}", sf_strerror(nullptr));
  const int kind = format.format & SF_FORMAT_TYPEMASK;
  if (kind != SF_FORMAT_WAV && kind != SF_FORMAT_WAVEX && kind != SF_FORMAT_RF64 &&
      kind != SF_FORMAT_W64) {
    throw bad_settings("it is a sound file of another kind than WAV");
  }
  const ArrayInfo info{
      type_of_sound(sound.get(), format),
      {static_cast<std::uint64_t>(format.frames), static_cast<std::uint64_t>(format.channels)},
      false,
      ArrayInfo::Convention::stream,
      format.samplerate};
  return std::make_unique<WavArray>(std::move(sound), format, info, address);
}

}  // namespace spectrad
