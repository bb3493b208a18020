#include "pipeline/cuda/kernel_plan.hpp"

#include <algorithm>
#include <numeric>

#include "common/base/rounding.hpp"
#include "pipeline/fused_limits.hpp"

namespace spectrad::cuda {
namespace {

constexpr int kThreadsBesideCufft = 128;
/// A thread holds no more of a line's values than this while it decodes them.
constexpr int kMostHeldValues = 128;
/// The registers that a thread needs for addresses and work in progress.
constexpr int kSpareRegisters = 36;
/// Every GPU gives a block this much shared memory. A little of it is for the static variables.
constexpr int kUsualSharedBytes = 46 << 10;

int registers_with(int warps) {
  return std::min(255, 65536 / 32 / warps / 8 * 8);
}

int sum_registers(const FftShape& fft, const Output& output, bool needs_power) {
  const int cut_runs = output.first_bin % fft.rows() == 0 ? 0 : fft.rounds();
  const int sites =
      std::min(fft.slots(), ceil_div(output.bins, fft.rows()) * fft.rounds() + cut_runs);
  if (output.value == ValueKind::magnitude) return sites;
  // Doppler also keeps the line before.
  return sites * ((output.value == ValueKind::doppler ? 4 : 2) + (needs_power ? 1 : 0));
}

int sum_registers(const KernelPlan& plan) {
  if (plan.summed < 0) return 0;
  const Store& store = plan.stores[plan.summed];
  return sum_registers(plan.fft, store.output, store.has_levels || store.holds_moments);
}

bool fits_registers(const FftShape& fft, int sums) {
  return fft.registers() + sums + kSpareRegisters <= registers_with(8);
}

void describe_job(KernelPlan& plan, const Layout& layout, const Tables& tables) {
  const Steps steps = tables.steps();
  plan.frame = layout.frame;
  plan.segmented = layout.has_segments();
  plan.hop = layout.hop_samples();
  plan.taps = layout.taps;
  plan.lead = layout.lead_samples();
  plan.history_lines = layout.history_lines();
  plan.resampled = steps.resampled;
  plan.fft_size = steps.fft_size;
  plan.complex = steps.complex;
  plan.dispersed = steps.dispersed;
  plan.mirrored = steps.mirrored;
  plan.half_precision = plan.fused && layout.half_precision && !why_not_half(layout, tables.code());
  plan.background = steps.background;
  plan.interpolation = steps.interpolation;
  // If no output is in use, the kernel is never launched, but the user's code is still checked.
  if (plan.stores.size() == 0) plan.stores.push_back({{}, 0, true});
  for (int i = 0; i < plan.stores.size(); ++i) {
    if (plan.stores[i].is_sum) plan.summed = i;
  }
}

void choose_threads(KernelPlan& plan) {
  const int points = plan.complex ? plan.fft_size : plan.fft_size / 2;
  plan.fft = plan.fused ? FftShape::of(points) : FftShape{points, kThreadsBesideCufft, 1};
  if (plan.fused && !fits_registers(plan.fft, sum_registers(plan))) plan.fft = plan.fft.widened();
}

void choose_reading(KernelPlan& plan) {
  const FrameShape& frame = plan.frame;
  const int values = frame.kept_values();
  const int components = components_of(frame.format);
  if (plan.interpolation == Interpolation::none) {
    plan.reading = Reading::of(frame, plan.complex ? components : 2);
    // A segment may start between the two samples of a piece.
    if (plan.grain() * components % plan.reading.run != 0) plan.reading.access = Access::scattered;
  } else if (plan.fused && values <= kMostHeldValues * plan.fft.threads) {
    plan.route = Route::staged;
    plan.reading = Reading::widest(frame, 4);
    plan.copy_at = ceil_div(values + 2 * kMargin, 4) * 16;
  } else {
    plan.route = Route::taps;
    plan.reading = Reading::of(frame, components);
  }

  // Memory moves in sectors of 32 bytes, and a Jetson fetches a mapped one anew for each load.
  const bool takes_sectors = plan.reading.access == Access::vectors &&
                             plan.fft.threads * plan.reading.run * bits_of(frame.format) >= 32 * 8;
  const int copy_bytes = copyable_bytes(frame) * plan.lines_at_once();
  if (plan.fused && !plan.segmented && plan.route != Route::taps && !takes_sectors &&
      copy_bytes > 0 &&
      plan.fft.groups_in_block() * (plan.copy_at + copy_bytes) <= kUsualSharedBytes) {
    plan.reading = {Access::copied,
                    plan.route == Route::staged ? std::gcd(values, 4) : plan.reading.run};
  }
  plan.turns = plan.route == Route::staged ? ceil_div(values / plan.reading.run, plan.fft.threads)
                                           : plan.held();
  plan.mean_reading = Reading::widest(frame, 8);
  plan.fraction_bits = 23;
  while (frame.kept_samples() > 1LL << (32 - plan.fraction_bits)) --plan.fraction_bits;
}

void lay_out_tile(KernelPlan& plan) {
  plan.through_tile = PerOutput<bool>(plan.stores.size());
  if (!plan.fused) return;
  const FftShape& fft = plan.fft;
  const bool copies = plan.reading.access == Access::copied;
  int bytes =
      std::max(fft.transpose_bytes(),
               plan.copy_at + (copies ? copyable_bytes(plan.frame) * plan.lines_at_once() : 0));
  for (int i = 0; i < plan.stores.size(); ++i) {
    // A result may be in mapped memory. Where the registers do not hold its row in whole aligned
    // runs, that is put in order in the tile first.
    const Store& store = plan.stores[i];
    const Output& output = store.output;
    const int value_size = static_cast<int>(value_bytes(output.type));
    const bool in_runs =
        (fft.rows() | output.first_bin | output.bins) % fft.threads == 0 && value_size >= 4;
    const int row_bytes = output.bins * value_size;
    const bool fits = row_bytes <= std::max(bytes, kUsualSharedBytes / fft.groups_in_block());
    plan.through_tile[i] =
        !store.is_scratch && store.projection == Projection::none && !in_runs && fits;
    if (plan.through_tile[i]) bytes = std::max(bytes, row_bytes);
  }
  // That is whole rounds of the banks, and one more if a warp's tiles have to be staggered.
  plan.tile_stride = 16 * (ceil_div(bytes, 128) + (fft.groups_in_block() > 1 ? 1 : 0));
}

/// The registers that a thread's pieces of its lines take until they are decoded.
int input_registers(const KernelPlan& plan) {
  if (plan.route == Route::taps || plan.reading.access == Access::copied) return 0;
  return plan.turns * plan.reading.words(plan.frame) * plan.lines_at_once();
}

/// A Xavier's compiler is older, and needs more registers for sums and for each further store. The
/// user's bin() gives a real line's upper half sums of its own.
int margin_on_xavier(const KernelPlan& plan, bool has_code) {
  const int upper_sums = has_code && (!plan.complex || plan.mirrored) ? sum_registers(plan) : 0;
  return (plan.summed >= 0 ? 40 : 0) + upper_sums + 16 * (plan.stores.size() - 1);
}

/// A group that stays for many lines fills its registers with what saves the most.
void spend_registers(KernelPlan& plan, bool has_code, int architecture) {
  const FftShape& fft = plan.fft;
  plan.warps = fft.registers() <= 32 && plan.summed < 0 ? 16 : 8;
  const bool stores_simply = plan.stores.size() == 1 && !plan.stores[0].has_levels &&
                             plan.stores[0].output.value <= ValueKind::complex;
  // Segments take room for their older parts. Those that start anywhere in a line also need an
  // address for each turn, which leaves none for fetching ahead.
  const bool starts_anywhere =
      plan.grain() < plan.frame.kept_samples() && plan.grain() % (2 * fft.threads) != 0;
  const int for_segments = (plan.taps > 1 ? fft.held() : 0) + (starts_anywhere ? fft.held() : 0);
  const int passing = (plan.background == Background::none ? 0 : 7 * fft.held() / 4) +
                      (has_code ? 2 * fft.held() : 0) + for_segments + (stores_simply ? 0 : 32) +
                      (fft.rows() % fft.threads == 0 ? 0 : 16);
  int room = registers_with(plan.warps) - 16 - fft.registers() - sum_registers(plan) - passing;
  if (architecture < 80) room -= margin_on_xavier(plan, has_code);
  const auto take = [&](int registers) { return registers <= room && (room -= registers) >= 0; };
  plan.prefetches = !starts_anywhere && take(input_registers(plan));
  if (!plan.prefetches) room -= kSpareRegisters;
  plan.keeps_twiddles = take(fft.slots() * (plan.complex ? 1 : 2));
  plan.kept_weights = std::clamp(room / (plan.has_real_weights() ? 1 : 2), 0, fft.held());
}

void budget_registers(KernelPlan& plan, bool has_code, int architecture) {
  if (!plan.fused) return;
  const FftShape& fft = plan.fft;
  const int sums = sum_registers(plan);
  const bool loads_straight =
      plan.route == Route::direct && !plan.half_precision && plan.reading.access != Access::copied;
  plan.resident = loads_straight && plan.reading.access == Access::vectors && plan.summed < 0 &&
                  fft.slots() <= 32;
  if (plan.resident || (loads_straight && plan.summed >= 0)) {
    return spend_registers(plan, has_code, architecture);
  }

  // More warps hide more waiting, but a Xavier has no shared memory for them. On any GPU, large
  // tiles would leave no cache for the tables of resampling.
  const int needed = std::max(fft.registers(), input_registers(plan)) + sums + kSpareRegisters;
  const bool large_tile =
      plan.route == Route::staged && plan.shared_bytes() >= 10000 && fft.slots() > 32;
  plan.warps = architecture < 80 || large_tile ? 8 : 16;
  while (plan.warps > 8 && needed > registers_with(plan.warps)) plan.warps -= 4;
  if (plan.route == Route::staged) {
    const int room = registers_with(plan.warps) - 32 - input_registers(plan) - sums;
    plan.early_positions = std::min(std::clamp(room, 0, 64) / (plan.complex ? 1 : 2), fft.held());
  }
}

/// Whether an output's sums fit beside the FFT, with and without dispersion.
bool has_room_for_sums(const Layout& layout, const OutputShape& shape) {
  Output output{};
  output.first_bin = shape.first_bin;
  output.bins = shape.bins;
  output.value = shape.value;
  const auto fits = [&](int points) {
    const FftShape fft = FftShape::of(points).widened();
    return fits_registers(fft, sum_registers(fft, output, false));
  };
  return fits(layout.fft_size) && fits(layout.fft_size / 2);
}

}  // namespace

bool KernelPlan::rereads_input() const {
  return background == Background::frame_mean || needs_line_means() || route == Route::taps ||
         reading.access == Access::scattered || frame.sample_step() > 1 || lead > 0;
}

int KernelPlan::input_alignment() const {
  const bool takes_mean = background == Background::frame_mean;
  return std::max(reading.alignment(frame), takes_mean ? mean_reading.alignment(frame) : 1);
}

namespace {

Fusion choose_sums(const Layout& layout, const Target& target) {
  // A float sum of more lines would lose accuracy.
  constexpr int kMostLinesInPart = 256;
  const bool fused = target.kind == EngineKind::fused;
  const int points = layout.fft_size * components_of(layout.frame.format) / 2;
  const int threads_in_line =
      fused ? FftShape::of(points).threads : ceil_div(points, KernelPlan::kHeldBesideCufft);
  const int groups = target.multiprocessors * (fused ? 8 : 32) * 32 / std::max(threads_in_line, 1);

  for (int i = 0; i < layout.output_count() && !layout.scan.reorders_lines(); ++i) {
    const OutputShape& shape = layout.outputs[i];
    if (!shape.used || shape.second_size > 0 || (fused && !has_room_for_sums(layout, shape)))
      continue;
    // Rows are cut into as many parts as fill the GPU. That pays if each still has a few lines.
    const int parts = std::max(groups / layout.rows_of(i) / layout.frame.kept_channels(),
                               ceil_div(shape.average, kMostLinesInPart));
    const int fewest_lines = shape.value == ValueKind::doppler ? 4 : 2;
    if (parts * fewest_lines <= shape.average) return {fused, i, parts};
  }
  return {fused};
}

}  // namespace

Fusion choose_fusion(const Layout& layout, const Target& target) {
  Fusion fusion = choose_sums(layout, target);
  for (int i = 0; i < layout.output_count(); ++i) {
    if (layout.outputs[i].second_size == 0) continue;
    const SidewaysJob job(layout, i, target);
    fusion.channel_parts[i] = choose_sums(job.layout, job.target).parts;
  }
  return fusion;
}

SidewaysJob::SidewaysJob(const Layout& first, int output, const Target& first_target)
    : target(first_target) {
  const OutputShape& shape = first.outputs[output];
  layout.frame = {first.frame.kept_channels(), first.transformed_lines(), SampleFormat::cf32le};
  layout.frame.channels = shape.bins;
  layout.fft_size = shape.second_size;
  layout.outputs = {{-(shape.second_size / 2), shape.second_size, shape.type, shape.value,
                     shape.combines_channels ? layout.frame.lines : 1}};
  // Every GPU gives a block 48 KiB of shared memory.
  const bool fuses =
      fused_engine_handles(layout.fft_size) && shared_bytes_for(layout.fft_size) <= 48 << 10;
  if (!fuses) target.kind = EngineKind::cufft;
}

KernelPlan plan_kernels(const Combiner& combiner, const Tables& tables, const Target& target) {
  return plan_kernels(combiner.layout(), combiner.stores(tables), tables, target);
}

KernelPlan plan_kernels(const Layout& layout, const PerOutput<Store>& stores, const Tables& tables,
                        const Target& target) {
  KernelPlan plan;
  plan.fused = target.kind == EngineKind::fused;
  plan.stores = stores;
  describe_job(plan, layout, tables);
  choose_threads(plan);
  choose_reading(plan);
  lay_out_tile(plan);
  budget_registers(plan, !tables.code().text.empty(), target.architecture);
  return plan;
}

int shared_bytes_for(int fft_size) {
  return std::max(FftShape::of(fft_size).transpose_bytes(), kUsualSharedBytes) + (2 << 10);
}

}  // namespace spectrad::cuda
