// The pipeline library: the daemon's arithmetic and engines inside your own process, with no
// socket. Every failure is an Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spectrad/error.hpp"
#include "spectrad/frame_header.hpp"

struct CUstream_st;  // A cudaStream_t points to one, so this header needs no CUDA.

namespace spectrad {

/// The size and type of a result.
struct ResultShape {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  ValueType type = ValueType::f32;
  std::size_t row_bytes = 0;
};

/// Where enqueue() is to put one output's result.
struct Destination {
  std::string output;
  void* results = nullptr;
  std::size_t pitch = 0;
  bool written = false;  ///< enqueue() sets it: whether this frame gives that output a result.
};

/// Processes frames in host memory with process(), and frames in GPU memory with enqueue().
///
/// process() takes one frame at a time: to overlap frames, give each of several threads a Pipeline.
/// The constructor and process() make its GPU the calling thread's current one.
class Pipeline {
 public:
  /// `settings` is YAML, as the daemon reads it: `frame`, `pipeline`, `scan` and the outputs count.
  /// Relative paths start from the current folder.
  explicit Pipeline(const std::string& settings);
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  /// Where the next frame goes: memory that the engine reads as it is.
  std::byte* spectra();
  std::size_t spectra_bytes() const;

  /// Turns spectra() into results(), and returns their shape, their type and the time taken. If the
  /// default output combines frames and this one gives it no result, `payload_bytes` is 0.
  FrameHeader process();

  /// Row after row, until the next process().
  const std::byte* results() const;

  /// The names of the outputs: "default" for the section `output`, then those under `outputs`.
  std::vector<std::string> outputs() const;
  ResultShape result_shape(const std::string& output = "default") const;

  /// What the last process() gave for an output. They are nothing and null if it gave no result.
  std::optional<FrameHeader> header_of(const std::string& output) const;
  const std::byte* results_of(const std::string& output) const;

  /// Frames are numbered from 0, which gives their places in a scan. This numbers the next one: a
  /// higher number skips lost frames, and a lower one begins a new scan.
  void set_frame_number(std::uint64_t number);

  /// The pipeline's GPU, as CUDA counts them, or nothing if it runs on the CPU.
  std::optional<int> device() const;

  /// Puts one frame's kernels on a CUDA stream. It does not allocate or wait, so a CUDA graph
  /// can capture it, unless the work depends on the frame's number. Any thread may call it, and
  /// keeps its current GPU. docs/cpp.md tells which other calls wait.
  ///
  /// Both pointers are memory that device() can reach. A pitch is the bytes from one row's start to
  /// the next's, or 0 for rows with no gaps. `spectra` may have any alignment, and `results` that
  /// of its type; multiples of 16 bytes are fastest. `spectra` is the frame's first byte, and
  /// `frame.header` bytes later come its lines, each with its header and footer. Returns whether
  /// this frame gives the default output a result.
  bool enqueue(const void* spectra, std::size_t spectra_pitch, void* results,
               std::size_t results_pitch, CUstream_st* stream);

  /// Enqueues a frame for several outputs. An output that is not listed is not computed.
  void enqueue(const void* spectra, std::size_t spectra_pitch,
               std::vector<Destination>& destinations, CUstream_st* stream);

  /// Takes whole settings again, which may differ as a reload's may. If it throws, nothing changed.
  /// Work that is already enqueued, or captured in a graph, keeps the settings that it had.
  void retune(const std::string& settings);

  /// What is probably a mistake in the settings in effect, such as wavelengths given as positions.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spectrad
