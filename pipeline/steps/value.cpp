// An output keeps a range of bins, and takes one kind of value from each.
#include <algorithm>

#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

enum class NamedBins { full, half, centred };

constexpr Names<NamedBins, 4> kNamedBins{{{"full", NamedBins::full},
                                          {"half", NamedBins::half},
                                          {"centred", NamedBins::centred},
                                          {"centered", NamedBins::centred}}};

void read_bins(const Setting& setting, int fft_size, OutputShape& shape) {
  if (!setting.is_list()) {
    const auto named = setting.choice<NamedBins>();
    shape.first_bin = named == NamedBins::centred ? -(fft_size / 2) : 0;
    shape.bins = named == NamedBins::half ? (fft_size + 1) / 2 : fft_size;
    return;
  }
  const auto bounds = setting.entries();
  const int first = shape.first_bin = static_cast<int>(bounds[0].integer(-fft_size, fft_size - 1));
  shape.bins =
      static_cast<int>(bounds[1].integer(first + 1, fft_size + std::min(first, 0))) - first;
}

void read_value(const Setting& section, Layout& layout) {
  OutputShape& shape = layout.outputs.back();
  read_bins(section["bins"], layout.fft_size, shape);
  if (shape.value == ValueKind::doppler && layout.transformed_lines() < 2) {
    section["value"].refuse("doppler compares neighbouring lines, but " + describe_lines(layout));
  }
}

void prepare_value(const Layout& layout, const Tuning&, int index, Output& output) {
  const OutputShape& shape = layout.outputs[index];
  output.first_bin = shape.first_bin;
  output.bins = shape.bins;
  output.value = shape.value;
}

}  // namespace

Step value_step() {
  const KeyType bin = a_whole_number(-kMaxSamples, kMaxSamples);
  const std::vector<Key> keys{
      {"bins",
       one_of(kNamedBins) | a_pair("[first, end]", bin, bin),
       "full",
       {},
       "The bins to keep. `half` is those under half the FFT's size, and `centred` all in the "
       "order of `numpy.fft.fftshift`. `end` is left out, and a negative `first` counts back from "
       "the FFT's size."},
      {"value", one_of(kValueKinds), "magnitude", &OutputShape::value,
       "What a result says of each bin. `phase` and `doppler` are in radians, and `doppler` needs "
       "2 lines or more."},
  };
  return {"value", Needs::frame, "output", keys, read_value, nullptr, nullptr, prepare_value};
}

}  // namespace spectrad::config
