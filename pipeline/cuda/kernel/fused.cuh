// The fused kernel: nothing but the input and the results crosses the GPU's memory bus.
#pragma once

#include "pipeline/cuda/kernel/load.cuh"
#include "pipeline/cuda/kernel/sink.cuh"
#include "pipeline/cuda/kernel/spectrum.cuh"

namespace spectrad::cuda {

/// The compiler would load every table before the loop over the lines, and then spill what the
/// registers cannot hold. It cannot do that to tables that seem to move.
__forceinline__ void seem_to_move_tables(Arguments& arguments) {
  arguments.background += arguments.zero;
  arguments.positions += arguments.zero;
  arguments.weights += arguments.zero;
  arguments.pass_twiddles += arguments.zero;
  arguments.split_twiddles += arguments.zero;
}

extern "C" __global__ void __launch_bounds__(kThreads* kGroupsInBlock, kBlocksPerSm)
    transform(Arguments arguments) {
  load_parameters(arguments);
  const Group group{};
  const Share share(arguments, group);
  if (share.is_empty) return;

  int line = first_line_of(share);
  Loader loader;
  if constexpr (kPrefetches) loader.fetch(arguments, group, share, line);
  const Weights weights(arguments.weights, group);
  const PassTwiddles pass_twiddles(arguments.pass_twiddles, group);
  const SplitTwiddles split_twiddles(arguments.split_twiddles, group);
  Sink<Sites> sink(arguments, group, share);

#pragma unroll 1
  for (;;) {
    if constexpr (!kPrefetches) loader.fetch(arguments, group, share, line);
    Point points[kHeld];
    loader.load(arguments, group, share, line, weights, points);

    const int next = line + share.step;
    const bool goes_on = kLoops && next < share.end;
    if (kPrefetches && goes_on) loader.fetch(arguments, group, share, next);

    const Spectrum spectrum(group, points, pass_twiddles, split_twiddles);
#pragma unroll
    for (int which = 0; which < kLines; ++which) {
      if (which > 0 && line + which >= share.end) continue;
      sink.take(line + which, [&](int site) { return spectrum.at(site, which); });
    }
    if (!goes_on) break;
    line = next;
    group.sync();
    seem_to_move_tables(arguments);
  }
  sink.finish();
}

}  // namespace spectrad::cuda
