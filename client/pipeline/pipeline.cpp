#include "spectrad/pipeline.hpp"

#include "client/pipeline/embedded_pipeline.hpp"

namespace spectrad {

struct Pipeline::State : EmbeddedPipeline {
  using EmbeddedPipeline::EmbeddedPipeline;
};

Pipeline::Pipeline(const std::string& settings)
    : state_(std::make_unique<State>(parse_settings(settings))) {}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

std::byte* Pipeline::spectra() {
  return state_->spectra();
}

std::size_t Pipeline::spectra_bytes() const {
  return state_->layout().frame.bytes();
}

FrameHeader Pipeline::process() {
  return state_->process();
}

const std::byte* Pipeline::results() const {
  return state_->results();
}

ResultShape Pipeline::result_shape() const {
  const Extents extents = state_->layout().result_extents();
  const OutputShape& shape = state_->layout().outputs.front();
  return {extents.rows, extents.columns, shape.type, shape.row_bytes()};
}

std::optional<int> Pipeline::device() const {
  return state_->device();
}

void Pipeline::enqueue(const void* spectra, std::size_t spectra_pitch, void* results,
                       std::size_t results_pitch, CUstream_st* stream) {
  state_->enqueue(spectra, spectra_pitch, results, results_pitch, stream);
}

void Pipeline::retune(const std::string& settings) {
  state_->retune(parse_settings(settings));
}

}  // namespace spectrad
