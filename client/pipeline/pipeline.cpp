#include "spectrad/pipeline.hpp"

#include <cstring>

#include "config/changes.hpp"

namespace spectrad {
namespace {

EngineOptions with_one_lane(EngineOptions options) {
  options.streams = 1;
  return options;
}

}  // namespace

struct Pipeline::State {
  explicit State(const std::string& yaml) : settings(parse_settings(yaml)) {}

  const Settings settings;
  const std::unique_ptr<Engine> engine =
      make_engine(settings.layout, with_one_lane(settings.engine));
  const Buffer spectra = engine->allocate(settings.layout.frame.bytes());
  const Buffer results = engine->allocate(settings.layout.output_bytes());
  std::shared_ptr<const Tables> tables =
      std::make_shared<const Tables>(settings.layout, settings.tuning);
  std::uint32_t generation = 1;
  std::uint64_t frames = 0;
};

Pipeline::Pipeline(const std::string& settings) : state_(std::make_unique<State>(settings)) {
  std::memset(spectra(), 0, spectra_bytes());
  process();  // so that the first real frame is as fast as the rest
  state_->frames = 0;
}

Pipeline::Pipeline(Pipeline&& other) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&& other) noexcept = default;
Pipeline::~Pipeline() = default;

std::byte* Pipeline::spectra() {
  return state_->spectra.get();
}

std::size_t Pipeline::spectra_bytes() const {
  return state_->settings.layout.frame.bytes();
}

const std::byte* Pipeline::results() const {
  return state_->results.get();
}

FrameHeader Pipeline::process() {
  State& state = *state_;
  FrameHeader header;
  header.sequence = state.frames++;
  header.generation = state.generation;
  header.started_ns = monotonic_ns();
  const EngineTimes times = state.engine->process(0, state.tables, spectra(), state.results.get());
  header.done_ns = monotonic_ns();
  describe_result(*state.engine, state.settings.layout, *state.tables, times, header);
  return header;
}

void Pipeline::retune(const std::string& settings) {
  const Settings next = parse_settings(settings);
  config::check_live_change(state_->settings, next);
  state_->tables = std::make_shared<const Tables>(next.layout, next.tuning);
  ++state_->generation;
}

}  // namespace spectrad
