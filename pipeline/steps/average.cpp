// Neighbouring rows of a frame are averaged into one.
#include "pipeline/steps/step.hpp"

namespace spectrad::config {
namespace {

void read_average(const Setting& section, Layout& layout) {
  const Setting setting = section["average"];
  const int lines = layout.lines_of(layout.output_count() - 1);
  const std::string rows = layout.outputs.back().second_size > 0
                               ? "the rows of " + section["second_fft"].key()
                           : layout.hop > 0          ? "the segments that pipeline.hop makes"
                           : layout.frame.keep_lines ? "what frame.keep_lines keeps"
                                                     : "frame.lines";
  const std::string accepted = fmt::format("all, or a whole number from 1 to {} ({})", rows, lines);
  layout.outputs.back().average =
      setting.word() ? lines : static_cast<int>(setting.integer(1, lines, accepted));
}

}  // namespace

Step average_step() {
  const Key key{"average",
                the_word("all") | a_whole_number(1, kMaxLines),
                "1",
                {},
                "So many neighbouring rows become one. Magnitudes are averaged as powers."};
  return {"average", Needs::frame, "output", {key}, read_average};
}

}  // namespace spectrad::config
