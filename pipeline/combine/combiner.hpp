#pragma once

#include <optional>
#include <vector>

#include "pipeline/buffer.hpp"
#include "pipeline/combine/passes.hpp"
#include "pipeline/scan/frame_plan.hpp"
#include "pipeline/tables.hpp"

namespace spectrad {

/// The memory that an engine computes in.
struct EngineMemory {
  Buffer (*allocate)(std::size_t bytes);
  Buffer (*copy_of)(const void* data, std::size_t bytes);
};

/// The steps across lines that an engine's transform does on its way.
struct Fusion {
  bool projects = false;
  int summed_output = -1;  ///< The output whose rows it averages, if any.
  int parts = 0;           ///< It gives each of those rows as so many, whose mean is the row.
  /// An output's second FFT combines the channels into so many maps. With 0, each has its own.
  std::array<int, kMaxOutputs> channel_parts{};
};

/// One thing that the transform stores: a result, or rows for the steps that follow.
struct Store {
  Output output{};       ///< Its view is of one channel, and null if this frame gives it nothing.
  int channel_rows = 0;  ///< From one channel's first row to the next one's.
  bool is_scratch = false;
  bool is_sum = false;         ///< Whether its rows are those of Fusion::summed_output.
  bool holds_moments = false;  ///< Whether its values are Moments, whatever the output's type.
  bool has_levels = false;     ///< Whether there is a mask or a reference.
  bool reorders = false;       ///< Whether there may be a scan order.
  Projection projection = Projection::none;
  Statistic statistic = Statistic::mean;  ///< Of a sum.
  /// Whether each bin of a line goes to a row of its own, and each channel to a column.
  bool is_transposed = false;
};

/// The steps across lines and across frames, for any engine: which are needed, in which order, and
/// the memory that they keep from frame to frame.
///
/// The transform stores each result that it can finish, and the sums of the output that it
/// averages. An output with a second FFT gets its own complex bins. For all other outputs it stores
/// one intermediate, of magnitudes or complex bins. combine() makes the rest from those.
class Combiner {
 public:
  /// What one frame needs while it is being combined. Frames that overlap need one each.
  struct Scratch {
    Buffer intermediate{nullptr, nullptr};
    Buffer partial_sums{nullptr, nullptr};
    Buffer pattern{nullptr, nullptr};
    Buffer means{nullptr, nullptr};
    Buffer map{nullptr, nullptr};  ///< What a second FFT gives.
    Buffer edges{nullptr, nullptr};
    std::vector<Buffer> columns{};  ///< What each output's second FFT takes.
  };

  /// One frame. A result's view shows all channels, and is null if the result is not due.
  struct Run {
    const Tables& tables;
    const FramePlan& plan;
    const PerOutput<OutputView>& results;
    const Scratch& scratch;
    int channel = 0;  ///< The kept channel at which the stores' views start.
  };

  Combiner(Layout layout, EngineMemory memory, Fusion fusion = {});

  /// The bytes that a Combiner with no fusion and one Scratch take, with those of any side jobs.
  static std::uint64_t bytes_for(const Layout& layout);

  const Layout& layout() const { return layout_; }
  const Fusion& fusion() const { return fusion_; }
  Scratch make_scratch() const;

  /// Whether the transform leaves anything to combine() under these tables.
  bool is_needed(const Tables& tables) const;

  /// What the transform stores. But for their views and scan order, they are the same for every run
  /// under these tables.
  PerOutput<Store> stores(const Run& run) const;
  PerOutput<Store> stores(const Tables& tables) const;
  /// The outputs of those that this run wants, for an engine with no fusion.
  Outputs line_outputs(const Run& run) const;

  /// What an output's second FFT stores, without its view.
  Store map_store(int output) const;

  /// Follows the transform of all channels, so the run's channel is 0. Where results span frames,
  /// call it for the frames in order.
  void combine(const Run& run, Passes& passes);

 private:
  struct LineOrder {
    Buffer line_of_row{nullptr, nullptr};
    Buffer rows_of_line{nullptr, nullptr};
  };

  /// What an output keeps between frames.
  struct State {
    Buffer sums;
    Buffer counts;
    Buffer picture;
    Output of_last_frame{};  ///< A short place is finished under the tuning of its own frames.
  };

  Store result(const Run& run, int output) const;
  Store partial_sums(const Run& run) const;
  Store intermediate(const Run& run) const;
  Store columns(const Run& run, int output) const;
  MomentSource source_of(const Run& run, int output) const;
  MomentSource transform_columns(const Run& run, int output, Passes& passes) const;
  std::optional<MomentSource> averaged_rows(const Run& run, int output, Passes& passes) const;
  void fold(const Run& run, int output, Passes& passes);
  void flush_place(const Run& run, int output, Passes& passes) const;
  Folding folding_for(const Run& run, int output, int place) const;
  Picture picture_of(int output) const;
  Output placed(const Run& run, int index) const;

  Layout layout_;
  EngineMemory memory_;
  Fusion fusion_;
  std::array<LineOrder, 2> orders_;  // Forwards and backwards. Null tables change nothing.
  std::vector<State> states_;        // By output.
};

}  // namespace spectrad
