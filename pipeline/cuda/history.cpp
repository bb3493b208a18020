#include "pipeline/cuda/history.hpp"

#include <algorithm>

namespace spectrad::cuda {

History::History(const Layout& layout)
    : lines_(layout.history_lines()),
      frame_lines_(layout.frame.kept_lines()),
      line_bytes_(layout.frame.line_bytes()) {}

void History::advance(InputView frame, const Buffer& copy, cudaStream_t stream) {
  if (lines_ == 0) return;
  const auto copy_lines = [&](std::byte* to, InputView from, int count) {
    if (count == 0) return;
    SPECTRAD_CHECK(cudaMemcpy2DAsync(to, line_bytes_, from.data, from.pitch, line_bytes_, count,
                                     cudaMemcpyDefault, stream));
  };
  const int fresh = std::min(lines_, frame_lines_);
  SPECTRAD_CHECK(cudaStreamWaitEvent(stream, advanced_.get(), 0));
  copy_lines(copy.get(), {kept_.get(), line_bytes_}, lines_);
  copy_lines(kept_.get(), InputView{copy.get(), line_bytes_}.from_row(fresh), lines_ - fresh);
  copy_lines(kept_.get() + line_bytes_ * (lines_ - fresh), frame.from_row(frame_lines_ - fresh),
             fresh);
  SPECTRAD_CHECK(cudaEventRecord(advanced_.get(), stream));
}

}  // namespace spectrad::cuda
