#include "common/base/text.hpp"
#include "config/sections.hpp"

namespace spectrad::config {
namespace {

constexpr int kMaxSamples = 65536;

std::string past_limit(const Extents& frame) {
  return fmt::format("{} x {} makes {} bytes ({}) a frame; the limit is 1 GiB", frame.rows,
                     frame.columns, frame.bytes, format_bytes(frame.bytes));
}

FrameShape read_frame(const Setting& section) {
  FrameShape frame;
  frame.lines = section["lines"].integer(frame.lines, 1, 1'000'000);
  frame.samples = section["samples"].integer(frame.samples, 2, kMaxSamples);
  frame.format = section["format"].choice(kSampleFormats, frame.format);
  const bool is_float = frame.format == SampleFormat::f32le;
  frame.shift = section["shift"].integer(frame.shift, 0, bits_of(frame.format) - 1);
  if (is_float && frame.shift != 0) section["shift"].expected("0, since f32le cannot be shifted");
  if (bits_of(frame.format) == 12 && frame.samples % 2 != 0) {
    section["samples"].expected("an even number, since frame.format packs samples in pairs");
  }
  if (frame.bytes() > kMaxFrameBytes) {
    section["lines"].refuse("with frame.samples, " + past_limit(frame.extents()));
  }
  return frame;
}

int read_fft_size(const Setting& setting, int samples) {
  const int size = setting.integer(0, 0, kMaxSamples);
  if (size != 0 && size < samples) {
    setting.expected(fmt::format("0, or from frame.samples ({}) to {}", samples, kMaxSamples));
  }
  return size == 0 ? samples : size;
}

void read_bins(const Setting& setting, int fft_size, OutputShape& shape) {
  if (!setting.is_list()) {
    const Names<int, 2> words{{{"full", 1}, {"half", 2}}};
    shape.columns = fft_size / setting.choice(words, 1, " or [first, end]");
    return;
  }
  const auto bounds = setting.entries("[first, end]");
  if (bounds.size() != 2 || !bounds[0].given() || !bounds[1].given()) {
    setting.expected("full, half or [first, end]");
  }
  shape.first_bin = bounds[0].integer(0, 0, fft_size - 1);
  shape.columns = bounds[1].integer(0, shape.first_bin + 1, fft_size) - shape.first_bin;
}

}  // namespace

Layout read_layout(const Setting& root) {
  Layout layout;
  layout.frame = read_frame(root["frame"]);
  layout.fft_size = read_fft_size(root["pipeline"]["fft_size"], layout.frame.samples);
  OutputShape& shape = layout.outputs.front();
  read_bins(root["output"]["bins"], layout.fft_size, shape);
  shape.type = root["output"]["type"].choice(kOutputTypes, shape.type);
  if (layout.result_bytes() > kMaxFrameBytes) {
    root["frame"]["lines"].refuse("with output.bins and output.type, a result of " +
                                  past_limit(layout.result_extents()));
  }
  return layout;
}

}  // namespace spectrad::config
