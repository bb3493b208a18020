// A slab is the depths that a projection takes: fixed bins, or bins under the sample's surface.
#include <cmath>

#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void tune_slab(const Setting& section, const TuningInput& input, Tuning& tuning) {
  OutputTuning& output = tuning.outputs.back();
  if (const Setting slab = section["slab"]; !slab.word()) {
    std::vector<int> bounds;
    read_into(slab, bounds);
    if (bounds[0] >= bounds[1]) {
      slab.refuse(fmt::format("expected [first, end] with `end` over `first`, got [{}, {}]",
                              bounds[0], bounds[1]));
    }
    output.slab = IndexRange{bounds[0], bounds[1]};
  }
  if (input.output->projection != Projection::none || !(output.slab || output.surface)) return;
  section[output.slab ? "slab" : "surface"].refuse(
      fmt::format("it chooses what is projected, but {} is none", section["project"].key()));
}

void prepare_slab(const Layout& layout, const Tuning& tuning, int index, Output& output) {
  const OutputShape& shape = layout.outputs[index];
  const OutputTuning& chosen = tuning.outputs.at(index);
  const int origin = chosen.surface ? 0 : shape.first_bin;
  const IndexRange bins = chosen.slab.value_or(IndexRange{origin, origin + shape.bins});
  output.slab = {bins.first - origin, bins.end - origin, chosen.surface.has_value(),
                 least_power_at(chosen.surface.value_or(0))};
}

ControlHint hint_at_slab(const HintInput& job) {
  const double bins = job.output.bins;
  const double first = job.tuning.surface ? -bins / 8 : job.output.first_bin;
  return {job.output.projection != Projection::none, std::floor(first), std::floor(first) + bins,
          "bins"};
}

ControlHint hint_at_surface(const HintInput& job) {
  return {job.output.projection != Projection::none, 0, 120, "dB"};
}

}  // namespace

Step slab_step() {
  const KeyType bin = a_whole_number(-kMaxSamples, kMaxSamples);
  const std::vector<Key> keys{
      {"slab",
       the_word("all") | a_pair("[first, end]", bin, bin),
       "all",
       {},
       "The [bins that `project` takes](processing.md#slabs), without `end`.",
       When::live,
       hint_at_slab},
      {"surface", the_word("none") | a_number(-300, 300), "none", &OutputTuning::surface,
       "The slab counts from where each row first reaches so many decibels.", When::live,
       hint_at_surface},
  };
  return {"slab", Needs::place, "output", keys, nullptr, tune_slab, nullptr, prepare_slab};
}

}  // namespace spectrad::config
