#pragma once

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
};

/// The steps across lines and across frames, for any engine: which are needed, in which order, and
/// the memory that they keep from frame to frame.
///
/// The transform stores each result that it can finish, and the sums of the output that it
/// averages. For all other outputs it stores one intermediate, of magnitudes or complex bins.
/// combine() makes the rest from those.
class Combiner {
 public:
  /// What one frame needs while it is being combined. Frames that overlap need one each.
  struct Scratch {
    Buffer intermediate{nullptr, nullptr};
    Buffer partial_sums{nullptr, nullptr};
    Buffer pattern{nullptr, nullptr};
    Buffer means{nullptr, nullptr};
  };

  /// One channel's part of one frame. A result's view shows all channels, and is null if the
  /// result is not due.
  struct Run {
    const Tables& tables;
    const FramePlan& plan;
    const PerOutput<OutputView>& results;
    const Scratch& scratch;
    int channel;  ///< Among the kept ones.
  };

  Combiner(Layout layout, EngineMemory memory, Fusion fusion = {});

  /// The bytes that a Combiner with no fusion and one Scratch take.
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

  /// Follows the transform. Where results span frames, call it for the frames in order.
  void combine(const Run& run, Passes& passes) const;

 private:
  struct LineOrder {
    Buffer line_of_row{nullptr, nullptr};
    Buffer rows_of_line{nullptr, nullptr};
  };

  /// What an output keeps between frames.
  struct State {
    Buffer sums;
    Buffer picture;
  };

  Store result(const Run& run, int output) const;
  Store partial_sums(const Run& run) const;
  Store intermediate(const Run& run) const;
  MomentSource source_of(const Run& run, int output) const;
  void fold(const Run& run, int output, Passes& passes) const;
  Picture picture_of(const Run& run, int output) const;
  Output placed(const Run& run, int index) const;

  Layout layout_;
  EngineMemory memory_;
  Fusion fusion_;
  std::array<LineOrder, 2> orders_;         // Forwards and backwards. Null tables change nothing.
  std::vector<std::vector<State>> states_;  // By channel, then by output.
};

}  // namespace spectrad
