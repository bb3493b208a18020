#include "pipeline/result_headers.hpp"

#include <algorithm>

namespace spectrad {

void describe_run(const Engine& engine, const EngineTimes& times, const FramePlan& plan,
                  FrameHeader& header) {
  const auto saturated = [](std::uint64_t ns) { return std::min<std::uint64_t>(ns, UINT32_MAX); };
  header.engine = engine.kind();
  header.upload_ns = saturated(times.upload_ns);
  header.compute_ns = saturated(times.compute_ns);
  header.download_ns = saturated(times.download_ns);
  header.set_volume(plan.volume);
  header.set_place(plan.place);
}

void describe_output(const Layout& layout, const Tables& tables, int output, FrameHeader& header) {
  const OutputShape& shape = layout.outputs[output];
  const OutputTuning& tuning = tables.tuning_of(output);
  set_extents(header, layout.result_extents(output));
  header.type = shape.type;
  header.set_value(shape.value);
  header.scale = tuning.scale;
  header.first_bin = (shape.first_bin + layout.fft_size) % layout.fft_size;
  header.fft_size = layout.fft_size;
  header.range = {static_cast<float>(tuning.range[0]), static_cast<float>(tuning.range[1])};
}

std::optional<FrameHeader> ResultHeaders::next(const Layout& layout, const Tables& tables,
                                               const FramePlan& plan, int output,
                                               const FrameHeader& frame) {
  FrameHeader header = frame;
  if (layout.has_picture(output)) {
    const OutputPlan& part = plan.outputs[output];
    header = last_in_picture_[output];
    if (part.ends_place) last_in_picture_[output] = frame;
    if (part.ends_picture) header = last_in_picture_[output];
    // A picture gets its scale and range when it is brought out.
    header.generation = frame.generation;
  }
  if (!plan.gives_result(layout, output)) return std::nullopt;
  describe_output(layout, tables, output, header);
  const OutputShape& shape = layout.outputs[output];
  if (shape.average > 1) header.add(ResultFlag::averaged);
  if (shape.projection != Projection::none) header.add(ResultFlag::projected);
  if (shape.repeats == Repeats::decorrelation) header.add(ResultFlag::decorrelation);
  if (shape.repeats != Repeats::each) header.set_repeats(layout.scan.repeats);
  return header;
}

}  // namespace spectrad
