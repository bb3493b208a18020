// Every choice that is compiled into a job's kernels. It needs no GPU.
#pragma once

#include <numeric>

#include "pipeline/combine/combiner.hpp"
#include "pipeline/cuda/fft_shape.hpp"
#include "pipeline/cuda/reading.hpp"

namespace spectrad::cuda {

/// The GPU that the kernels are for, and which engine runs on it.
struct Target {
  EngineKind kind;  ///< fused or cufft.
  int architecture;
  int multiprocessors;
};

struct KernelPlan {
  int lines_at_once() const { return half_precision ? 2 : 1; }
  int held() const {
    return fused ? fft.held() : std::min((fft.points - 1) / fft.threads + 1, kHeldBesideCufft);
  }
  int block_threads() const { return fft.threads * fft.groups_in_block(); }
  int shared_bytes() const {
    return fft.groups_in_block() * tile_stride * static_cast<int>(sizeof(Complex));
  }
  /// Whether the weights are the window alone, with one float for each point.
  bool has_real_weights() const { return complex && !dispersed && !half_precision; }
  /// Whether a kernel of its own finds each line's mean.
  bool needs_line_means() const {
    return background == Background::line_mean && (!fused || route == Route::taps || taps > 1);
  }
  /// Every segment starts at a multiple of so many samples in a line.
  int grain() const { return std::gcd(hop, frame.kept_samples()); }
  /// Whether any byte of the input is touched more than once.
  bool rereads_input() const;
  /// What the address and the pitch of the input's lines must be multiples of.
  int input_alignment() const;

  /// Beside cuFFT, a block takes up to this many points for each thread.
  static constexpr int kHeldBesideCufft = 8;

  // What is computed.
  FrameShape frame;
  bool segmented = false;
  int hop = 0;
  int taps = 1;
  int lead = 0;  ///< As Layout gives it, like the next.
  int history_lines = 0;
  int resampled = 0;
  int fft_size = 0;
  bool fused = false;
  bool complex = false;  ///< If not, the FFT has half the size.
  bool dispersed = false;
  bool mirrored = false;
  bool half_precision = false;
  Background background = Background::none;
  Interpolation interpolation = Interpolation::none;
  PerOutput<Store> stores;
  int summed = -1;  ///< Which of the stores is averaged in registers, if any.

  // How it is computed.
  FftShape fft{};
  Route route = Route::direct;
  Reading reading;
  int turns = 0;          ///< The pieces of a line that each thread reads.
  Reading mean_reading;   ///< Of the kernel for the frame's mean.
  int fraction_bits = 0;  ///< Of a packed position.
  int copy_at = 0;        ///< Where a copied line starts in the tile, in bytes.
  int tile_stride = 0;    ///< In points.
  PerOutput<bool> through_tile;

  // What the registers hold.
  int warps = 0;  ///< So many should fit a multiprocessor, which caps their registers.
  /// Whether just enough groups start to fill the GPU, and stay for line after line.
  bool resident = false;
  bool prefetches = false;  ///< Whether the next line is loaded while this one is transformed.
  bool keeps_twiddles = false;
  int kept_weights = 0;
  int early_positions = 0;
};

/// The steps across lines that the kernels for this layout do on their way.
Fusion choose_fusion(const Layout& layout, const Target& target);

/// The stores are those of a combiner with that fusion. No value that can be tuned changes the
/// plan.
KernelPlan plan_kernels(const Layout& layout, const PerOutput<Store>& stores, const Tables& tables,
                        const Target& target);
KernelPlan plan_kernels(const Combiner& combiner, const Tables& tables, const Target& target);

/// A second FFT is a job of its own, on the first one's complex bins. Its lines are the channels,
/// its channels are the bins, and its samples are the lines. To combine channels is to average
/// them.
struct SidewaysJob {
  SidewaysJob(const Layout& first, int output, const Target& first_target);

  Layout layout;
  Target target;
};

/// The most shared memory that a block needs at a fused size.
int shared_bytes_for(int fft_size);

}  // namespace spectrad::cuda
