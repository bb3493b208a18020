#include "daemon/view/message.hpp"

#include <nlohmann/json.hpp>

namespace spectrad {
namespace {

constexpr Names<Quantity, 3> kQuantities{
    {{"decibels", Quantity::decibels}, {"angle", Quantity::angle}, {"ratio", Quantity::ratio}}};

}  // namespace

std::string to_view_message(const OutputShape& output, const FrameHeader& header,
                            const std::byte* payload, const RawLine& raw) {
  const Quantity quantity = quantity_of(output, header.scale);
  const Preview picture = make_preview(header, payload, quantity);
  // The sequence and the volume are text, because JavaScript's numbers have only 53 bits.
  const nlohmann::json metadata{{"sequence", std::to_string(header.sequence)},
                                {"volume", std::to_string(header.volume())},
                                {"place", header.place()},
                                {"generation", header.generation},
                                {"lines", header.rows},
                                {"bins", header.columns},
                                {"firstBin", output.first_bin},
                                {"average", output.average},
                                {"isProjected", output.projection != Projection::none},
                                {"quantity", name_of(kQuantities, quantity)},
                                {"width", picture.lines},
                                {"height", picture.bins},
                                {"lineStep", picture.line_step},
                                {"binStep", picture.bin_step},
                                {"low", picture.levels[0]},
                                {"high", picture.levels[1]},
                                {"missing", picture.missing},
                                {"raw",
                                 {{"line", raw.line},
                                  {"samples", raw.samples},
                                  {"step", raw.step},
                                  {"least", raw.least},
                                  {"most", raw.most},
                                  {"clipped", raw.clipped},
                                  {"limit", raw.limit}}}};
  return (metadata.dump() + '\n').append(picture.counts.begin(), picture.counts.end());
}

}  // namespace spectrad
