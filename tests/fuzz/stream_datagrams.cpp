// Other makers' datagrams through the parser and the assembler. The first byte chooses the format.
// Each datagram follows two bytes: its sender and its size, and the hundredths of a second since
// the one before.
#include <spdlog/spdlog.h>

#include "daemon/sources/stream_assembler.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace spectrad::fuzz {
namespace {

StreamFormat format_from(std::uint8_t choice) {
  if ((choice & 0xc0) == 0xc0) {  // VITA 49, with or without a trailer, a rate and time stamps.
    StreamFormat format{
        16,
        StreamCounter{1, 1, StreamCounter::Order::big, StreamCounter::Unit::datagrams, {}, 0xf},
        choice & 4,
        {{0, 0x80, 0}}};
    if ((choice & 1) != 0) format.sampling = StreamSampling{1e3, 1, 2};
    if ((choice & 3) == 3) format.timestamp = StreamFormat::Timestamp::vita49;
    return format;
  }
  if ((choice & 0x80) != 0) return {choice & 7, std::nullopt};
  const int bytes = 1 + (choice & 7);
  std::optional<std::uint64_t> first;
  if ((choice & 0x40) == 0) first = choice >> 5 & 1U;
  return {bytes, StreamCounter{0, bytes, static_cast<StreamCounter::Order>(choice >> 3 & 1),
                               static_cast<StreamCounter::Unit>(choice >> 4 & 1), first}};
}

}  // namespace

void try_input(std::string_view bytes) {
  constexpr std::size_t kFrameBytes = 12;
  constexpr std::size_t kSlots = 3;
  if (bytes.empty()) return;
  spdlog::set_level(spdlog::level::off);
  static const auto allocator = make_engine(Layout::plain({1, 2}), {Backend::cpu});
  SlotPool pool(*allocator, kSlots, kFrameBytes);
  Metrics metrics;
  std::vector<Lease> held;
  std::optional<FrameHeader> last;
  const auto check_order = [&](const Frame& frame) {
    if (last && last->stream_id == frame.header.stream_id) {
      require(frame.header.sequence != last->sequence);
    }
    last = frame.header;
    held.push_back(frame.spectra);
  };
  Intake intake(pool, check_order, metrics);
  StreamAssembler assembler(intake, kFrameBytes, format_from(bytes[0]), Seconds(2));
  bytes.remove_prefix(1);

  std::uint64_t now_ns = 0;
  const std::size_t all_bytes = bytes.size();
  while (bytes.size() >= 2) {
    const std::string_view sender = (bytes[0] & 0x80) != 0 ? "a" : "b";
    const std::uint8_t hundredths = bytes[1];
    const std::string_view text = bytes.substr(2, bytes[0] & 0x7f);
    bytes.remove_prefix(2 + text.size());
    const std::vector datagram(text.begin(), text.end());  // It is a copy, so ASan sees its end.
    if (hundredths % 2 == 1) held.clear();
    assembler.expire(now_ns += hundredths * std::uint64_t{10'000'000});
    try {
      assembler.add(sender, {datagram.data(), datagram.size()}, now_ns);
    } catch (const Error&) {
      continue;
    }
  }

  for (int i = 0; i < 2; ++i) assembler.expire(now_ns += 2'000'000'000);
  require(!assembler.busy());
  require(metrics.received * kFrameBytes <= all_bytes);
  held.clear();
  std::array<Lease, kSlots> all;
  for (Lease& slot : all) require((slot = pool.try_acquire()) != nullptr);
}

}  // namespace spectrad::fuzz
