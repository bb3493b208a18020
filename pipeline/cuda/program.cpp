#include "pipeline/cuda/program.hpp"

#include <algorithm>
#include <sstream>

#include "common/base/errors.hpp"
#include "common/base/rounding.hpp"
#include "pipeline/cuda/compact_tables.hpp"
#include "pipeline/cuda/cufft_plan.hpp"
#include "pipeline/cuda/kernel_source.hpp"
#include "pipeline/cuda/runtime.hpp"
#include "pipeline/twiddles.hpp"

namespace spectrad::cuda {
namespace {

/// A compiler's log as one line, without the marks under what it quotes.
std::string in_one_line(const std::string& log) {
  std::istringstream words(log);
  std::string line;
  for (std::string word; words >> word;) {
    if (word != "^") line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

}  // namespace

void set_average(Arguments& arguments, int average, int parts) {
  arguments.average = average;
  arguments.parts = parts;
  arguments.part_weight = static_cast<float>(1.0 * parts / average);
}

Program::Program(const KernelPlan& plan, const std::string& source, const Target& target)
    : plan_(plan), multiprocessors_(target.multiprocessors), module_(source, target.architecture) {
  if (plan.background == Background::frame_mean) frame_means_ = module_.kernel("frame_means");
  if (plan.needs_line_means()) line_means_ = module_.kernel("line_means");
  const auto upload = [&](std::vector<Complex> factors) {
    // Threads that have no row read past the end.
    factors.resize(factors.size() + plan.fft.threads);
    return plan.half_precision ? copy_to_device(in_halves(factors)) : copy_to_device(factors);
  };
  split_twiddles_ = upload(split_twiddles(plan.fft_size));
  if (plan.fused) {
    pass_twiddles_ = upload(plan.fft.pass_twiddles());
    transform_ = module_.kernel("transform", plan.shared_bytes());
  } else {
    window_ = module_.kernel("window");
    store_ = module_.kernel("store");
  }
}

void Program::launch(Arguments arguments, const Cufft* cufft, cudaStream_t stream) const {
  const int channels = plan_.frame.kept_channels();
  if (plan_.background == Background::frame_mean) {
    const unsigned blocks = ceil_div(plan_.frame.kept_values(), kFrameMeanColumns);
    frame_means_.launch(blocks * channels, kFrameMeanThreads, arguments, stream);
    arguments.background = arguments.frame_means;
  }
  if (plan_.needs_line_means()) {
    line_means_.launch(arguments.lines * channels, kLineMeanThreads, arguments, stream);
  }
  arguments.shares = shares_for(arguments);
  arguments.pass_twiddles = pass_twiddles_.get();
  arguments.split_twiddles = split_twiddles_.get();
  if (!plan_.fused) return launch_around_cufft(arguments, *cufft, stream);

  const unsigned blocks =
      ceil_div(std::int64_t{arguments.shares} * channels, plan_.fft.groups_in_block());
  transform_.launch(blocks, plan_.block_threads(), arguments, stream);
}

int Program::shares_for(const Arguments& arguments) const {
  if (plan_.summed >= 0) {
    // The lines behind the last whole row still go to any other output.
    const int rows = plan_.stores.size() == 1 ? arguments.lines / arguments.average
                                              : ceil_div(arguments.lines, arguments.average);
    return rows * arguments.parts;
  }
  const int each_its_own = ceil_div(arguments.lines, plan_.lines_at_once());
  if (!plan_.resident) return each_its_own;
  const int groups = multiprocessors_ * plan_.warps * 32 / plan_.fft.threads;
  return std::clamp(groups / plan_.frame.kept_channels(), 1, each_its_own);
}

void Program::launch_around_cufft(Arguments arguments, const Cufft& cufft,
                                  cudaStream_t stream) const {
  const int channels = plan_.frame.kept_channels();
  const int in_block = plan_.fft.threads * plan_.held();
  arguments.spectra = cufft.spectra();
  window_.launch(dim3(arguments.lines * channels, ceil_div(plan_.fft.points, in_block)),
                 plan_.block_threads(), arguments, stream);
  cufft.forward(plan_.complex, stream);

  const int stored = plan_.complex ? plan_.fft.points : plan_.fft.points / 2 + 1;
  int wanted = 0;
  for (const Store& store : plan_.stores) {
    wanted = std::max(wanted, store.output.first_bin < 0 ? stored : store.output.end_bin());
  }
  store_.launch(dim3(arguments.shares * channels, ceil_div(std::min(wanted, stored), in_block)),
                plan_.block_threads(), arguments, stream);
}

std::shared_ptr<const Program> Programs::get(const KernelPlan& plan, const OwnCode& code,
                                             const Target& target) {
  std::string source = source_of(plan, code);
  if (auto known = find(source)) return known;

  std::shared_ptr<const Program> program;
  try {
    program = std::make_shared<const Program>(plan, source, target);
  } catch (const CompileError& error) {
    if (code.text.empty()) throw;
    throw bad_settings("pipeline.code does not compile: {}", in_one_line(error.log()));
  }

  // Unloading waits for the GPU, so it is done here, away from the frames and outside the lock.
  constexpr std::size_t kMostEntries = 16;
  std::list<Entry> unused;
  const std::lock_guard lock(mutex_);
  entries_.push_front({std::move(source), program});
  if (entries_.size() > kMostEntries) unused.splice(unused.end(), entries_, --entries_.end());
  return program;
}

std::shared_ptr<const Program> Programs::find(const std::string& source) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [&](const Entry& entry) { return entry.source == source; });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->program;
}

}  // namespace spectrad::cuda
