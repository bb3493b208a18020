#include "daemon/view/message.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "pipeline/steps/scan_order.hpp"

namespace spectrad {
namespace {

constexpr Names<Quantity, 3> kQuantities{
    {{"decibels", Quantity::decibels}, {"angle", Quantity::angle}, {"ratio", Quantity::ratio}}};

// Sequences and volumes are text, because JavaScript's numbers have only 53 bits.
nlohmann::json describe_raw(const FrameShape& frame, const FrameHeader& header,
                            const RawLine& raw) {
  return {{"sequence", std::to_string(header.sequence)},
          {"line", raw.line},
          {"channel", frame.channel.value_or(raw.line / frame.kept_lines())},
          {"lineInFrame", frame.first_line() + raw.line % frame.kept_lines()},
          {"firstSample", frame.first_sample()},
          {"samples", raw.samples},
          {"step", raw.step},
          {"least", raw.least},
          {"most", raw.most}};
}

nlohmann::json describe_picked_line(const TappedResult& result) {
  const TappedSpectra none{};
  const TappedSpectra& spectra = result.spectra ? *result.spectra : none;
  nlohmann::json raw = describe_raw(result.layout->frame, spectra.header, spectra.picked);
  raw["clipped"] = spectra.picked.clipped;
  raw["limit"] = spectra.picked.limit;
  return raw;
}

/// Finds the raw line behind a cell, going back through channels, averaging and scan order. Of
/// several lines it takes the one that clips most in the frame, or else the middle one. A volume's
/// spectra are not kept, and no one line lies behind a segment or a Doppler bin.
nlohmann::json describe_line_behind(const TappedResult& result, int row, int column) {
  const Layout& layout = *result.layout;
  if (!result.spectra || result.spectra->bytes.empty() || layout.has_picture(result.output)) {
    return nullptr;
  }
  if (layout.has_segments() || result.shape().second_size > 0) return nullptr;
  const TappedSpectra& spectra = *result.spectra;
  const int rows = layout.result_rows_of_channel(result.output);
  const int average = result.shape().average;
  const int first = average * (result.shape().projection == Projection::none ? row % rows : column);
  const int lines = layout.frame.kept_lines();
  const std::vector<int> order = line_of_row(lines, layout.scan.sinusoidal, spectra.reversed);

  const int channel_start = row / rows * lines;
  const auto group = order.begin() + first;
  const bool has_worst =
      spectra.picked.clipped > 0 &&
      std::count(group, group + average, spectra.picked.line - channel_start) > 0;
  const int line = has_worst ? spectra.picked.line : channel_start + group[average / 2];
  nlohmann::json raw = describe_raw(layout.frame, spectra.header,
                                    read_raw_line(layout.frame, spectra.bytes.data(), line));
  const auto [lowest, highest] = std::minmax(group[0], group[average - 1]);
  raw["fromLines"] = {layout.frame.first_line() + lowest, layout.frame.first_line() + highest};
  return raw;
}

std::string with_preview(nlohmann::json metadata, const TappedResult& result,
                         const std::byte* payload, const Region& region) {
  const Quantity quantity = quantity_of(result.shape(), result.header.scale);
  const Preview picture = make_preview(result.header, payload, quantity, region);
  const bool is_density = quantity == Quantity::decibels && result.shape().density;
  metadata.update({{"quantity", is_density ? "density" : name_of(kQuantities, quantity)},
                   {"rows", {region.rows.first, region.rows.end}},
                   {"columns", {region.columns.first, region.columns.end}},
                   {"width", picture.lines},
                   {"height", picture.bins},
                   {"lineStep", picture.line_step},
                   {"binStep", picture.bin_step},
                   {"low", picture.levels[0]},
                   {"high", picture.levels[1]},
                   {"missing", picture.missing}});
  return (metadata.dump() + '\n').append(picture.counts.begin(), picture.counts.end());
}

}  // namespace

std::string to_picture_message(const TappedResult& result, const std::byte* payload) {
  const Layout& layout = *result.layout;
  const FrameHeader& header = result.header;
  const OutputShape& output = result.shape();
  return with_preview({{"sequence", std::to_string(header.sequence)},
                       {"volume", std::to_string(header.volume())},
                       {"place", header.place()},
                       {"generation", header.generation},
                       {"lines", header.rows},
                       {"bins", header.columns},
                       {"firstBin", output.first_bin},
                       {"firstLine", layout.frame.first_line()},
                       {"hasChannels", layout.frame.channels > 1},
                       {"combinesChannels", output.combines_channels},
                       {"channels", layout.result_channels(result.output)},
                       {"firstChannel", layout.frame.channel.value_or(0)},
                       {"average", output.average},
                       {"hasSegments", layout.has_segments()},
                       {"dopplerBins", output.second_size},
                       {"isKept", header.payload_bytes <= kMaxTappedBytes},
                       {"isReordered", layout.scan.reorders_lines()},
                       {"isProjected", output.projection != Projection::none},
                       {"raw", describe_picked_line(result)}},
                      result, payload, Region::whole(header));
}

std::string to_region_message(const TappedResult& result, const Region& region) {
  return with_preview(nlohmann::json::object(), result, result.bytes.data(), region);
}

std::string to_row_message(const TappedResult& result, int row, int column) {
  FrameHeader part = result.header;
  const std::byte* const start =
      result.bytes.data() + std::size_t{1} * row * part.columns * value_bytes(part.type);
  part.rows = 1;
  const bool is_complex = part.type == ValueType::c64;
  if (is_complex) {
    part.type = ValueType::f32;
    part.columns *= 2;
  }
  const std::vector<float> values = to_floats(part, start);

  const nlohmann::json metadata{{"isComplex", is_complex},
                                {"isDecibels", part.scale == Scale::db},
                                {"raw", describe_line_behind(result, row, column)}};
  return (metadata.dump() + '\n')
      .append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
}

}  // namespace spectrad
