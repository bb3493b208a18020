#include "daemon/dataflow/dataflow.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>

#include "common/base/host.hpp"
#include "common/base/text.hpp"
#include "config/settings/pools.hpp"
#include "daemon/dataflow/scheduling.hpp"

namespace spectrad {
namespace {

/// Whether the sender, or the file, simply waits while the source's thread does other work.
bool can_pause(const SourceSettings& source) {
  return !source.url.scheme.can(Scheme::kLoseFrames) && source.pattern != ZmqPattern::pub_sub;
}

}  // namespace

Dataflow::Dataflow(const Context& context, Settings settings, std::uint32_t generation,
                   std::unique_ptr<FrameFeed> file)
    : context_(context),
      settings_(std::move(settings)),
      resources_(in_real_time(settings_.priority,
                              [&] { return acquire_resources(settings_, context.engine_maker); })),
      publishers_(context.io, context.policy, settings_, resources_, context.metrics, watchdog_,
                  {[this] { source_.note_consumer(); }, context.on_publisher_failure}),
      capture_(context.io, settings_.layout.frame),
      processor_(
          resources_, settings_, generation, context.metrics,
          [this](const ProcessedFrame& frame) { deliver(frame); },
          [this](const std::exception_ptr& failure) { report_end(failure); },
          [this] { return !publishers_.would_block() && !capture_.is_running(); }),
      intake_(
          *resources_.spectra, [this](Frame frame) { processor_.submit(std::move(frame)); },
          context.metrics, settings_.layout.frame.format),
      source_(context.io, settings_, context.metrics,
              in_real_time(settings_.priority,
                           [&] {
                             return make_source(settings_, std::move(file), context.policy, intake_,
                                                [this](const std::exception_ptr& failure) {
                                                  report_end(failure);
                                                });
                           })),
      drain_(context.io, {source_, processor_, publishers_, watchdog_}, context.on_drained) {
  add_hang_checks();
  context.metrics.source_paused.set_running(false);
  if (!can_pause(settings_.source)) processor_.stop_borrowing();
  if (!settings_.http) return;
  tap_.emplace(context.io, resources_.layout, [this](int output, Deadline deadline) {
    processor_.watch_until(output, deadline);
    // A file that plays once must not be spent on a page, which sees only some of its frames.
    if (settings_.source.loop) source_.note_consumer();
  });
  view_.emplace(context.io, settings_, context.metrics, engine().description(), *tap_);
}

void Dataflow::deliver(const ProcessedFrame& frame) {
  publishers_.offer(frame);
  if (tap_) tap_->offer(frame);
  capture_.offer(frame.spectra);
}

/// Each recording adds a check of its own when it is opened.
void Dataflow::add_hang_checks() {
  const Seconds limit = std::max(Seconds(5), 20 * resources_.warm_up);
  watchdog_.add({Watchdog::Part::engine, "a frame is overdue in the engine",
                 [this] { return processor_.stuck_for(); }, [limit] { return limit; }});
  watchdog_.add(
      {Watchdog::Part::source,
       settings_.source.url.is_file()
           ? fmt::format("source.url: a read has made no progress for {:.3g} s", limit.count())
           : "the acquisition thread does not answer",
       [this] { return source_.stuck_for(); }, [limit] { return limit; }});
}

std::optional<std::string> Dataflow::find_hang(bool even_if_optional) {
  using Part = Watchdog::Part;
  // Optional recordings are always checked, so that their metrics show a hang.
  const auto optional = watchdog_.find_hang({Part::optional_recording});
  const auto required = watchdog_.find_hang({Part::engine, Part::source, Part::recording});
  return required || !even_if_optional ? required : optional;
}

void Dataflow::record(const std::string& publisher, RecordCommand command) {
  FilePublisher& recorder = publishers_.find_recorder(publisher, command);
  const bool on = command.on;
  // While a start waited, newer frames would push the event out of the recording's history.
  const bool takes_history = on && command.volumes == 0 && recorder.keeps_history();
  const Seconds limit = takes_history ? Seconds(0) : SourceRunner::kLongestCatchUp;
  const auto pass_on = [this, &recorder, command = std::move(command)] {
    processor_.after_frames_in_flight([&recorder, command] { recorder.command(command); });
  };
  source_.when_caught_up(pass_on, limit);
  if (on) source_.note_consumer();
}

void Dataflow::check_room_for(const Settings& next) const {
  const PoolSizes wanted(next, 1);
  const std::uint64_t room =
      available_memory() + PoolSizes(settings_, engine().lanes()).total_bytes();
  if (wanted.total_bytes() > room) {
    throw unavailable("not enough memory: {}, and {} is at hand", wanted.cost(),
                      format_bytes(room));
  }
}

/// Any thread may call this.
void Dataflow::report_end(const std::exception_ptr& failure) {
  asio::post(context_.io, guard_([this, failure] { context_.on_end(failure); }));
}

}  // namespace spectrad
