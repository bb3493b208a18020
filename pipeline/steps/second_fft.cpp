// Each bin is transformed down the frame's lines, which makes a range-Doppler map of chirps.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void check_other_keys(const Setting& section, const Layout& layout) {
  const Setting setting = section["second_fft"];
  if (layout.scan.reorders_lines()) {
    setting.refuse(fmt::format("its rows are frequencies, so it does not go with scan.{}",
                               layout.scan.bidirectional ? "bidirectional" : "sinusoidal"));
  }
  if (layout.outputs.back().value == ValueKind::doppler) {
    setting.refuse(
        fmt::format("its rows are frequencies, so {} cannot be doppler", section["value"].key()));
  }
  if (const int lines = layout.transformed_lines(); lines < 2 || lines > kMaxSamples) {
    setting.refuse(
        fmt::format("it takes 2 to {} lines, but {}", kMaxSamples, describe_lines(layout)));
  }
}

void read_second_fft(const Setting& section, Layout& layout) {
  const Setting setting = section["second_fft"];
  if (setting.word()) return;
  check_other_keys(section, layout);
  OutputShape& shape = layout.outputs.back();
  const int lines = layout.transformed_lines();
  shape.second_window = read_named_window(setting["window"], lines);
  read_into(setting["size"], shape.second_size);
  if (shape.second_size == 0) shape.second_size = lines;
  if (shape.second_size < lines) {
    setting["size"].expected(
        fmt::format("0, or from {} to {}, since {}", lines, kMaxSamples, describe_lines(layout)));
  }
  const int channels = layout.frame.kept_channels();
  if (sizeof(Complex) * channels * shape.second_size * shape.bins > InputView::kMaxPitch) {
    setting.refuse(fmt::format(
        "with {} and frame.channels, it makes {} x {} x {} complex values; they must take under "
        "4 GiB",
        section["bins"].key(), channels, shape.second_size, shape.bins));
  }
}

}  // namespace

Step second_fft_step() {
  const std::vector<Key> keys{
      {"window", a_named_window(), "hann", {}, "A named window, as in `pipeline.window`."},
      {"size",
       a_whole_number(0, kMaxSamples),
       "0",
       {},
       "The lines are padded with zeros to this number. 0 is the frame's own."},
  };
  const Key key{"second_fft",
                the_word("none") | a_section(keys, "{window: W, size: S}"),
                "none",
                {},
                "Transforms each bin down the frame's lines. The rows are then that FFT's bins, in "
                "the order of `numpy.fft.fftshift`: a range-Doppler map."};
  return {"second FFT", Needs::frame, "output", {key}, read_second_fft};
}

}  // namespace spectrad::config
