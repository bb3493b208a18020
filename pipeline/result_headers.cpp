#include "pipeline/result_headers.hpp"

#include <algorithm>

namespace spectrad {
namespace {

void describe_levels(const OutputTuning& tuning, FrameHeader& header) {
  header.range = {static_cast<float>(tuning.range[0]), static_cast<float>(tuning.range[1])};
}

void describe_tuning(const OutputTuning& tuning, FrameHeader& header) {
  describe_levels(tuning, header);
  header.scale = tuning.scale;
}

}  // namespace

void describe_shape(const Layout& layout, int output, FrameHeader& header) {
  const OutputShape& shape = layout.outputs[output];
  set_extents(header, layout.result_extents(output));
  header.type = shape.type;
  header.value_kind = shape.value;
  header.fft_size = layout.fft_size;
  header.first_bin = (shape.first_bin + layout.fft_size) % layout.fft_size;
  if (shape.average > 1 || shape.combines_channels) header.add(ResultFlag::averaged);
  if (shape.projection != Projection::none) header.add(ResultFlag::projected);
  if (shape.repeats == Repeats::decorrelation) header.add(ResultFlag::decorrelation);
  if (shape.repeats != Repeats::each) header.repeat_count = layout.scan.repeats;
}

void describe_run(const Engine& engine, const EngineTimes& times, const FramePlan& plan,
                  FrameHeader& header) {
  const auto saturated = [](std::uint64_t ns) { return std::min<std::uint64_t>(ns, UINT32_MAX); };
  header.engine = engine.kind();
  header.upload_ns = saturated(times.upload_ns);
  header.compute_ns = saturated(times.compute_ns);
  header.download_ns = saturated(times.download_ns);
  header.volume_number = plan.volume;
  header.place_number = plan.place;
}

void describe_spectra(const Layout& layout, const Tables& tables, FrameHeader& header) {
  set_extents(header, layout.frame.extents());
  header.sample_format = layout.frame.format;
  header.fft_size = layout.fft_size;
  describe_levels(tables.tuning_of(0), header);
}

std::optional<FrameHeader> ResultHeaders::next(const Layout& layout, const Tables& tables,
                                               const FramePlan& plan, int output,
                                               const FrameHeader& frame) {
  const OutputPlan& part = plan.outputs[output];
  const FrameHeader of_short_place = last_in_place_[output];
  FrameHeader& own = last_in_place_[output];
  if (part.takes_frame) {
    own = frame;
    describe_shape(layout, output, own);
    describe_tuning(tables.tuning_of(output), own);
    if (layout.outputs[output].repeats != Repeats::each) own.repeat_count = part.repeat + 1;
  }
  FrameHeader header = part.flushed.repeats > 0 ? of_short_place : own;
  if (layout.has_picture(output)) {
    FrameHeader& of_picture = last_in_picture_[output];
    if (part.flushed.repeats > 0) of_picture = of_short_place;
    header = of_picture;
    if (part.ends_place) of_picture = own;
    if (part.ends_picture) header = of_picture;
    // A picture gets its scale and range when it is brought out.
    header.generation = frame.generation;
    describe_tuning(tables.tuning_of(output), header);
  }
  if (!plan.gives_result(layout, output)) return std::nullopt;
  return header;
}

}  // namespace spectrad
