// A .npy file of spectra: its header, the frame that it gives, and its numbers. The first byte
// chooses the layout that the settings give.
#include <sys/mman.h>

#include "offline/files/arrays/array_frames.hpp"
#include "offline/files/arrays/reordered_array.hpp"
#include "offline/files/input_file.hpp"
#include "tests/fuzz/fuzz.hpp"

void spectrad::fuzz::try_input(std::string_view bytes) {
  if (bytes.empty()) return;
  const Descriptor memory(::memfd_create("npy", 0));
  require(::write(memory.get(), bytes.data(), bytes.size()) >= 0);
  auto array = open_npy({"/proc/self/fd/" + std::to_string(memory.get()), "", "", 1});

  const auto choice = static_cast<std::uint8_t>(bytes.front());
  const std::size_t format = choice % 32;
  FrameShape frame{2, 4};
  if (format < kSampleFormats.size()) frame.format = kSampleFormats[format].value;
  frame.channels = 1 + (choice >> 5 & 1);
  frame.line_footer = 2 * (choice >> 6 & 1);
  frame.header = choice >> 7;
  const ArrayFrame found = ArrayFrames(array->info(), {}, frame)
                               .fill_in({true, true, format >= kSampleFormats.size()}, 1000);
  if (found.lines > 1 << 16 || found.samples > 1 << 16) return;
  frame.lines = static_cast<int>(found.lines);
  frame.samples = static_cast<int>(found.samples);
  frame.format = found.format;
  const ArrayFrames frames(array->info(), {}, frame);
  frames.check();

  array->check_is_whole();
  array = reorder(std::move(array), frames.order(), 64);
  const std::uint64_t size = array->items() * array->info().type.bytes;
  require(size <= bytes.size());
  std::vector<std::byte> numbers(size);
  array->read(0, array->items(), numbers.data());
}
