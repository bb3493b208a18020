#include "pipeline/combine/combiner.hpp"

#include <algorithm>
#include <climits>

#include "pipeline/combine/side_jobs.hpp"
#include "pipeline/steps/scan_order.hpp"

namespace spectrad {
namespace {

/// What the transform stores for an output.
enum class Way { nothing, result, partial_sums, columns, intermediate };

/// What a tuning switches on that the transform cannot do on its way.
struct Switches {
  Switches(const Tables& tables, const Layout& layout)
      : removes_pattern(tables.pattern_segments() > 0) {
    for (int i = 0; i < layout.output_count(); ++i) {
      has_slab[i] = tables.tuning_of(i).slab || tables.tuning_of(i).surface;
    }
  }
  /// With a slab wherever there can be one.
  Switches(bool pattern, const Layout& layout) : removes_pattern(pattern) {
    for (int i = 0; i < layout.output_count(); ++i) {
      has_slab[i] = layout.outputs[i].projection != Projection::none;
    }
  }

  bool removes_pattern;
  std::array<bool, kMaxOutputs> has_slab{};
};

Way way_of(const Layout& layout, const Fusion& fusion, int output, const Switches& switches) {
  const OutputShape& shape = layout.outputs[output];
  if (!shape.used) return Way::nothing;
  if (switches.removes_pattern) return Way::intermediate;
  if (shape.second_size > 0) return Way::columns;
  const bool finishes = !layout.spans_frames(output) && !shape.combines_channels &&
                        !switches.has_slab[output] &&
                        (fusion.projects || shape.projection == Projection::none);
  if (output == fusion.summed_output) {
    return finishes && fusion.parts == 1 ? Way::result : Way::partial_sums;
  }
  const bool needs_other_lines = shape.average > 1 || shape.value == ValueKind::doppler;
  return finishes && !needs_other_lines ? Way::result : Way::intermediate;
}

/// The bins that the intermediate's outputs need between them, and whether magnitudes are enough.
struct Needs {
  Needs(const Layout& layout, const Fusion& fusion, const Switches& switches) {
    for (int i = 0; i < layout.output_count(); ++i) {
      if (way_of(layout, fusion, i, switches) != Way::intermediate) continue;
      const OutputShape& shape = layout.outputs[i];
      first_bin = std::min(first_bin, shape.first_bin);
      end_bin = std::max(end_bin, shape.first_bin + shape.bins);
      complex = complex || switches.removes_pattern || shape.value != ValueKind::magnitude;
    }
  }

  int bins() const { return first_bin < end_bin ? end_bin - first_bin : 0; }
  std::size_t row_bytes() const { return bins() * (complex ? sizeof(Complex) : sizeof(float)); }

  int first_bin = INT_MAX;
  int end_bin = INT_MIN;
  bool complex = false;
};

/// Whether any step follows an output's means.
bool needs_fold(const OutputShape& shape) {
  return shape.repeats != Repeats::each || shape.projection != Projection::none;
}

std::size_t partial_row_bytes(const OutputShape& shape) {
  return shape.bins * (shape.value == ValueKind::magnitude ? sizeof(float) : sizeof(Moments));
}

MomentSource::Holds held_by(const Store& store) {
  using Holds = MomentSource::Holds;
  if (store.holds_moments) return Holds::moments;
  return store.output.type == ValueType::c64 ? Holds::complex_bins : Holds::magnitudes;
}

/// The maps that an output's second FFT leaves.
int map_count(const Layout& layout, const Fusion& fusion, int output) {
  const int parts = fusion.channel_parts[output];
  return parts > 0 ? parts : layout.frame.kept_channels();
}

std::size_t map_row_bytes(const Layout& layout, const Fusion& fusion, int output) {
  const OutputShape& shape = layout.outputs[output];
  const bool has_bins = shape.value != ValueKind::magnitude && fusion.channel_parts[output] == 0;
  return has_bins ? shape.bins * sizeof(Complex) : partial_row_bytes(shape);
}

/// The most that any tuning can ask of each buffer, in bytes.
struct Sizes {
  Sizes(const Layout& layout, const Fusion& fusion) {
    const std::size_t channels = layout.frame.kept_channels();
    const Switches most(layout.allows_fixed_pattern, layout);
    for (int i = 0; i < layout.output_count(); ++i) {
      const OutputShape& shape = layout.outputs[i];
      const std::size_t rows = layout.rows_of(i);
      if (way_of(layout, fusion, i, {false, layout}) == Way::partial_sums) {
        partial_sums = channels * rows * fusion.parts * partial_row_bytes(shape);
      }
      if (way_of(layout, fusion, i, most) <= Way::result) continue;
      if (shape.second_size > 0) {
        columns[i] = channels * layout.transformed_lines() * shape.bins * sizeof(Complex);
        map = std::max(map, map_row_bytes(layout, fusion, i) * shape.second_size *
                                map_count(layout, fusion, i));
      }
      const std::size_t all_rows = rows * layout.result_channels(i);
      if (needs_fold(shape) && (shape.average > 1 || shape.combines_channels)) {
        means = std::max(means, all_rows * shape.bins * sizeof(Moments));
      }
      if (shape.repeats != Repeats::each) {
        sums[i] = kSumPlanes * all_rows * shape.bins * sizeof(float);
      }
      if (shape.repeats == Repeats::mean) counts[i] = 2 * all_rows * sizeof(float);
      if (most.has_slab[i]) edges = std::max(edges, all_rows * sizeof(int));
      if (layout.has_picture(i)) pictures[i] = layout.scan.places * all_rows * sizeof(float);
    }
    const Needs needs(layout, fusion, most);
    intermediate = channels * layout.transformed_lines() * needs.row_bytes();
    if (layout.allows_fixed_pattern) pattern = channels * needs.row_bytes();
  }

  std::size_t intermediate = 0;
  std::size_t partial_sums = 0;
  std::size_t pattern = 0;
  std::size_t means = 0;
  std::size_t map = 0;
  std::size_t edges = 0;
  std::array<std::size_t, kMaxOutputs> columns{};
  std::array<std::size_t, kMaxOutputs> sums{};
  std::array<std::size_t, kMaxOutputs> counts{};
  std::array<std::size_t, kMaxOutputs> pictures{};
};

/// Linear values in scratch memory that has `rows` for each channel. Null memory gives a null view.
Store scratch_store(std::byte* memory, std::size_t row_bytes, int rows, int channel) {
  Store store;
  store.is_scratch = true;
  store.channel_rows = rows;
  store.output.type = ValueType::f32;
  store.output.gain = 1;
  if (memory != nullptr) store.output.view = OutputView{memory, row_bytes}.from_row(channel * rows);
  return store;
}

void run_folding(const Folding& folding, Passes& passes) {
  // A row's surface depends on its neighbours' edges, so those take a pass of their own.
  if (folding.ends_place && folding.output.slab.follows_surface) passes.find_edges(folding);
  passes.fold(folding);
}

Buffer allocate_any(const EngineMemory& memory, std::size_t bytes) {
  return bytes == 0 ? Buffer(nullptr, nullptr) : memory.allocate(bytes);
}

}  // namespace

Combiner::Combiner(Layout layout, EngineMemory memory, Fusion fusion)
    : layout_(std::move(layout)), memory_(memory), fusion_(fusion) {
  const auto copy_of = [&](const auto& table) {
    return memory_.copy_of(table.data(), table.size() * sizeof table.front());
  };
  for (const bool reversed : {false, true}) {
    if (reversed ? !layout_.scan.bidirectional : !layout_.scan.sinusoidal) continue;
    const std::vector<int> order =
        line_of_row(layout_.frame.kept_lines(), layout_.scan.sinusoidal, reversed);
    orders_[reversed] = {copy_of(order), copy_of(rows_of_line(order))};
  }
  const Sizes sizes(layout_, fusion_);
  for (int i = 0; i < layout_.output_count(); ++i) {
    states_.push_back({allocate_any(memory_, sizes.sums[i]), allocate_any(memory_, sizes.counts[i]),
                       allocate_any(memory_, sizes.pictures[i])});
  }
}

std::uint64_t Combiner::bytes_for(const Layout& layout) {
  std::vector<Layout> jobs = side_layouts(layout);
  jobs.push_back(without_side_outputs(layout));
  std::uint64_t bytes = 0;
  for (const Layout& job : jobs) {
    const Sizes sizes(job, {});
    bytes += sizes.intermediate + sizes.pattern + sizes.means + sizes.map + sizes.edges;
    for (int i = 0; i < job.output_count(); ++i) {
      bytes += sizes.columns[i] + sizes.sums[i] + sizes.counts[i] + sizes.pictures[i];
    }
  }
  return bytes;
}

Combiner::Scratch Combiner::make_scratch() const {
  const Sizes sizes(layout_, fusion_);
  Scratch scratch{
      allocate_any(memory_, sizes.intermediate), allocate_any(memory_, sizes.partial_sums),
      allocate_any(memory_, sizes.pattern),      allocate_any(memory_, sizes.means),
      allocate_any(memory_, sizes.map),          allocate_any(memory_, sizes.edges)};
  for (const std::size_t bytes : sizes.columns) {
    scratch.columns.push_back(allocate_any(memory_, bytes));
  }
  return scratch;
}

bool Combiner::is_needed(const Tables& tables) const {
  const Switches switches(tables, layout_);
  for (int i = 0; i < layout_.output_count(); ++i) {
    if (way_of(layout_, fusion_, i, switches) > Way::result) return true;
  }
  return false;
}

PerOutput<Store> Combiner::stores(const Run& run) const {
  const Switches switches(run.tables, layout_);
  PerOutput<Store> stores;
  bool has_intermediate = false;
  for (int i = 0; i < layout_.output_count(); ++i) {
    const Way way = way_of(layout_, fusion_, i, switches);
    if (way == Way::result) stores.push_back(result(run, i));
    if (way == Way::partial_sums) stores.push_back(partial_sums(run));
    if (way == Way::columns) stores.push_back(columns(run, i));
    has_intermediate = has_intermediate || way == Way::intermediate;
  }
  if (has_intermediate) stores.push_back(intermediate(run));
  return stores;
}

PerOutput<Store> Combiner::stores(const Tables& tables) const {
  return stores({tables, {}, PerOutput<OutputView>(layout_.output_count()), {}, 0});
}

Outputs Combiner::line_outputs(const Run& run) const {
  Outputs outputs;
  for (const Store& store : stores(run)) {
    if (store.output.view.data != nullptr) outputs.push_back(store.output);
  }
  return outputs;
}

Store Combiner::result(const Run& run, int output) const {
  const OutputTuning& tuning = run.tables.tuning_of(output);
  Store store{placed(run, output), layout_.result_rows_of_channel(output)};
  store.output.rows_of_line = as<RowRange>(orders_[run.plan.reversed].rows_of_line);
  store.is_sum = output == fusion_.summed_output;
  store.has_levels = tuning.mask || tuning.reference || layout_.outputs[output].density;
  store.reorders = layout_.scan.reorders_lines();
  store.projection = layout_.outputs[output].projection;
  store.statistic = layout_.outputs[output].statistic;
  return store;
}

Store Combiner::partial_sums(const Run& run) const {
  const int output = fusion_.summed_output;
  const OutputShape& shape = layout_.outputs[output];
  Store store =
      scratch_store(run.plan.outputs[output].takes_frame ? run.scratch.partial_sums.get() : nullptr,
                    partial_row_bytes(shape), layout_.rows_of(output) * fusion_.parts, run.channel);
  store.output.first_bin = shape.first_bin;
  store.output.bins = shape.bins;
  store.output.value = shape.value;
  store.is_sum = true;
  store.holds_moments = shape.value != ValueKind::magnitude;
  store.statistic = shape.statistic;
  return store;
}

Store Combiner::columns(const Run& run, int output) const {
  const OutputShape& shape = layout_.outputs[output];
  const bool is_wanted = run.plan.outputs[output].takes_frame && !run.scratch.columns.empty();
  Store store =
      scratch_store(is_wanted ? run.scratch.columns[output].get() : nullptr,
                    shape.bins * sizeof(Complex), layout_.transformed_lines(), run.channel);
  store.output.first_bin = shape.first_bin;
  store.output.bins = shape.bins;
  store.output.value = ValueKind::complex;
  store.output.type = ValueType::c64;
  return store;
}

Store Combiner::map_store(int output) const {
  const OutputShape& shape = layout_.outputs[output];
  Store store = scratch_store(nullptr, 0, 0, 0);
  store.output.first_bin = -(shape.second_size / 2);
  store.output.bins = shape.second_size;
  store.is_sum = fusion_.channel_parts[output] > 0;
  store.statistic = shape.statistic;
  store.is_transposed = true;
  if (shape.value != ValueKind::magnitude) {
    store.output.value = ValueKind::complex;
    store.output.type = ValueType::c64;
    store.holds_moments = store.is_sum;
  }
  return store;
}

/// To the transform it is one more output, with the lines in the order in which they came.
Store Combiner::intermediate(const Run& run) const {
  const Switches switches(run.tables, layout_);
  bool is_wanted = false;
  for (int i = 0; i < layout_.output_count(); ++i) {
    is_wanted = is_wanted || (run.plan.outputs[i].takes_frame &&
                              way_of(layout_, fusion_, i, switches) == Way::intermediate);
  }
  const Needs needs(layout_, fusion_, switches);
  Store store = scratch_store(is_wanted ? run.scratch.intermediate.get() : nullptr,
                              needs.row_bytes(), layout_.transformed_lines(), run.channel);
  store.output.first_bin = needs.first_bin;
  store.output.bins = needs.bins();
  store.output.value = needs.complex ? ValueKind::complex : ValueKind::magnitude;
  store.output.type = needs.complex ? ValueType::c64 : ValueType::f32;
  return store;
}

void Combiner::combine(const Run& run, Passes& passes) {
  const int segments = run.tables.pattern_segments();
  if (segments > 0) {
    if (const Output shared = intermediate(run).output; shared.view.data != nullptr) {
      const int lines = layout_.transformed_lines();
      passes.find_pattern({{shared.view.data, shared.view.pitch},
                           layout_.frame.kept_channels(),
                           lines,
                           shared.bins,
                           segments,
                           lines / segments,
                           as<Complex>(run.scratch.pattern)});
    }
  }
  const Switches switches(run.tables, layout_);
  for (int i = 0; i < layout_.output_count(); ++i) {
    if (way_of(layout_, fusion_, i, switches) <= Way::result) continue;
    const OutputPlan& plan = run.plan.outputs[i];
    const bool has_picture = layout_.has_picture(i);
    if (has_picture && plan.flushed.starts_picture) passes.clear(picture_of(i));
    if (plan.flushed.repeats > 0) flush_place(run, i, passes);
    if (has_picture && plan.flushes_picture) passes.store(picture_of(i), placed(run, i));
    if (has_picture && plan.starts_picture) passes.clear(picture_of(i));
    if (plan.takes_frame) fold(run, i, passes);
    if (has_picture && plan.ends_picture) passes.store(picture_of(i), placed(run, i));
  }
}

/// The rows that the transform has left for an output.
MomentSource Combiner::source_of(const Run& run, int output) const {
  const Switches switches(run.tables, layout_);
  if (way_of(layout_, fusion_, output, switches) == Way::partial_sums) {
    const Store sums = partial_sums(run);
    return {held_by(sums), {sums.output.view.data, sums.output.view.pitch}, sums.channel_rows};
  }
  const OutputShape& shape = layout_.outputs[output];
  const Store shared = intermediate(run);
  const OutputView view = shared.output.view;
  const int first_column = shape.first_bin - shared.output.first_bin;
  return {held_by(shared),
          {view.data + first_column * value_bytes(shared.output.type), view.pitch},
          shared.channel_rows,
          run.plan.absent_rows,
          as<int>(orders_[run.plan.reversed].line_of_row),
          switches.removes_pattern ? as<Complex>(run.scratch.pattern) + first_column : nullptr,
          shape.value == ValueKind::doppler};
}

/// Runs an output's second FFT, and returns its maps.
MomentSource Combiner::transform_columns(const Run& run, int output, Passes& passes) const {
  const Output lines = columns(run, output).output;
  if (run.tables.pattern_segments() > 0) {
    // A fold that combines nothing copies the bins without their pattern.
    Folding copy{};
    copy.source = source_of(run, output);
    copy.output = lines;
    copy.channels = layout_.frame.kept_channels();
    copy.rows = layout_.transformed_lines();
    copy.ends_place = true;
    passes.fold(copy);
  }
  const OutputView map{run.scratch.map.get(), map_row_bytes(layout_, fusion_, output)};
  passes.second_fft({output, {lines.view.data, lines.view.pitch}, map});
  return {held_by(map_store(output)), {map.data, map.pitch}, layout_.lines_of(output)};
}

/// Returns an output's rows after `average` and `channels`, or nothing if those have finished it.
std::optional<MomentSource> Combiner::averaged_rows(const Run& run, int output,
                                                    Passes& passes) const {
  const OutputShape& shape = layout_.outputs[output];
  const bool has_maps = shape.second_size > 0;
  const MomentSource source =
      has_maps ? transform_columns(run, output, passes) : source_of(run, output);
  const bool is_summed =
      way_of(layout_, fusion_, output, {run.tables, layout_}) == Way::partial_sums;
  const int count = is_summed ? fusion_.parts : shape.average;
  const int joined = shape.combines_channels ? map_count(layout_, fusion_, output) : 1;
  if (count == 1 && joined == 1) return source;

  const int rows = layout_.rows_of(output);
  const bool finishes = !needs_fold(shape);
  passes.average({source, layout_.result_channels(output), rows, shape.bins, count, joined,
                  shape.statistic, as<Moments>(run.scratch.means),
                  finishes ? placed(run, output) : Output{}});
  if (finishes) return std::nullopt;
  return MomentSource{
      MomentSource::Holds::moments, {run.scratch.means.get(), shape.bins * sizeof(Moments)}, rows};
}

void Combiner::fold(const Run& run, int output, Passes& passes) {
  const OutputPlan& plan = run.plan.outputs[output];
  const std::optional<MomentSource> rows = averaged_rows(run, output, passes);
  if (!rows) return;
  Folding folding = folding_for(run, output, plan.place);
  folding.source = *rows;
  folding.output = placed(run, output);
  // Each row of a map comes from all the frame's segments.
  const bool lacks_map = layout_.outputs[output].second_size > 0 && run.plan.absent_rows > 0;
  folding.lines.absent = lacks_map ? layout_.lines_of(output) : run.plan.absent_rows;
  folding.repeat = plan.repeat;
  folding.ends_place = plan.ends_place;
  run_folding(folding, passes);
  // Only such frames are sure to come one at a time.
  if (layout_.spans_frames(output)) states_[output].of_last_frame = folding.output;
}

/// The place ends with a frame that has no lines. Its rows are not looked at, so any memory will
/// do.
void Combiner::flush_place(const Run& run, int output, Passes& passes) const {
  const OutputPlan::ShortPlace& place = run.plan.outputs[output].flushed;
  Folding folding = folding_for(run, output, place.place);
  folding.source = {MomentSource::Holds::magnitudes, {states_[output].sums.get(), 0}};
  folding.output = states_[output].of_last_frame;
  folding.output.view = run.results[output];
  folding.lines.absent = layout_.lines_of(output);
  folding.repeat = place.repeats;
  folding.ends_place = true;
  run_folding(folding, passes);
}

/// Fills in what all folds into that place have in common.
Folding Combiner::folding_for(const Run& run, int output, int place) const {
  const OutputShape& shape = layout_.outputs[output];
  Folding folding{};
  folding.channels = layout_.result_channels(output);
  folding.rows = layout_.rows_of(output);
  folding.lines.count = shape.average;
  folding.repeats = shape.repeats;
  folding.statistic = shape.statistic;
  folding.projection = shape.projection;
  folding.sums = as<float>(states_[output].sums);
  folding.edges = as<int>(run.scratch.edges);
  folding.counts = as<float>(states_[output].counts);
  if (layout_.has_picture(output)) {
    folding.picture_row = picture_of(output).values + std::size_t{1} * place * folding.rows;
    folding.picture_rows = layout_.scan.places;
  }
  return folding;
}

Picture Combiner::picture_of(int output) const {
  return {as<float>(states_[output].picture), layout_.result_channels(output) * layout_.scan.places,
          layout_.rows_of(output)};
}

Output Combiner::placed(const Run& run, int index) const {
  Output output = run.tables.output(index);
  output.view = run.results[index];
  if (output.view.data != nullptr) {
    output.view = output.view.from_row(run.channel * layout_.result_rows_of_channel(index));
  }
  return output;
}

}  // namespace spectrad
