#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/base/names.hpp"
#include "common/base/spin.hpp"
#include "pipeline/buffer.hpp"
#include "pipeline/fused_limits.hpp"
#include "pipeline/scan/frame_plan.hpp"
#include "pipeline/scan/turnstile.hpp"
#include "pipeline/tables.hpp"

namespace spectrad {

enum class Backend { automatic, cuda, cpu };
enum class GpuEngine { automatic, fused, cufft };
enum class MemoryMode { automatic, pinned, mapped, managed };

inline constexpr Names<Backend, 3> kBackends{
    {{"auto", Backend::automatic}, {"cuda", Backend::cuda}, {"cpu", Backend::cpu}}};
inline constexpr Names<GpuEngine, 3> kGpuEngines{
    {{"auto", GpuEngine::automatic}, {"fused", GpuEngine::fused}, {"cufft", GpuEngine::cufft}}};
inline constexpr Names<MemoryMode, 4> kMemoryModes{{{"auto", MemoryMode::automatic},
                                                    {"pinned", MemoryMode::pinned},
                                                    {"mapped", MemoryMode::mapped},
                                                    {"managed", MemoryMode::managed}}};

struct EngineOptions {
  Backend backend = Backend::automatic;
  GpuEngine engine = GpuEngine::automatic;
  MemoryMode memory = MemoryMode::automatic;
  int streams = 3;  ///< The number of lanes: frames on the GPU at once.
  int threads = 0;  ///< The CPU engine's threads; 0 is one for each core.
  /// Parts of a frame whose copies overlap, with pinned memory. 0 slices only a lone frame.
  int slices = 1;
  Waiting waiting = Waiting::sleep;
  int device = 0;         ///< Which GPU, as CUDA counts them.
  bool has_code = false;  ///< There is pipeline.code, so `auto` must not take the CPU.
};

/// An engine's own timing of one frame; 0 where it has no such stage.
struct EngineTimes {
  std::uint64_t upload_ns = 0;
  std::uint64_t compute_ns = 0;
  std::uint64_t download_ns = 0;
};

/// The longest that a thread stays awake with a lone frame, to save the wake-ups around it. Beside
/// a longer frame they matter little. At 100 frames a second, this is under a tenth of a core.
inline constexpr Seconds kShortFrame{750e-6};

/// One frame's work. Its memory is the host's, with no gaps between rows.
struct Job {
  std::shared_ptr<const Tables> tables;  ///< Made for the engine's layout.
  const std::byte* spectra = nullptr;    ///< Null if no output takes a frame.
  PerOutput<std::byte*> results;  ///< One for each output; null where the plan gives no result.
  FramePlan plan{};
  /// Makes lanes enqueue in the frames' order if results span frames. A lone lane needs none.
  Turn* turn = nullptr;
  /// No other frame was in flight or waiting, so the engine should favour latency over rate.
  bool is_lone = false;
};

/// Turns spectra into results. It has a number of lanes, each of which carries one frame at a
/// time; to overlap frames, drive each lane from a thread of its own.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual EngineKind kind() const = 0;
  virtual std::string description() const = 0;
  virtual int lanes() const = 0;

  /// Memory that process() can read or write. It belongs to the host outside that call.
  virtual Buffer allocate(std::size_t bytes) const = 0;

  /// Lets the GPU reach the caller's own memory for as long as the result lives. Throws an Error if
  /// the driver refuses; process() then still takes that memory, through slower staged copies.
  virtual std::shared_ptr<void> adopt(std::byte* /*memory*/, std::size_t /*bytes*/) const {
    return nullptr;
  }

  /// Compiles what these tables need, so that no frame waits for that. It may take seconds, and any
  /// thread may call it while frames run. Throws an Error if they cannot be used. An engine that
  /// compiles nothing refuses the user's own code.
  virtual void prepare(const Tables& tables);

  /// Returns when the results are readable.
  virtual EngineTimes process(int lane, const Job& job) = 0;
};

/// Why a GPU cannot be used, and the command that is likeliest to help.
struct Obstacle {
  std::string why;
  std::string remedy;
};

/// Nothing if that GPU can be used.
std::optional<Obstacle> gpu_obstacle(int device = 0);

/// With Backend::automatic, this takes the CPU where there is a gpu_obstacle().
std::unique_ptr<Engine> make_engine(const Layout& layout, const EngineOptions& options);

/// Returns tables that the engine is prepared for. See Engine::prepare().
std::shared_ptr<const Tables> prepare_tables(Engine& engine, const Layout& layout,
                                             const Tuning& tuning);

using EngineMaker = std::unique_ptr<Engine> (*)(const Layout&, const EngineOptions&);

}  // namespace spectrad
