// The pipeline library: the daemon's arithmetic and engines inside your own process, with no
// socket. Every failure is an Error.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "spectrad/error.hpp"
#include "spectrad/frame_header.hpp"

namespace spectrad {

/// Takes one frame at a time. To overlap frames, give each of several threads a Pipeline, but make
/// and destroy them one at a time. Its calls make its GPU the calling thread's current one.
class Pipeline {
 public:
  /// `settings` is YAML, as the daemon reads it: `frame`, `pipeline` and `output` count. Relative
  /// paths start from the current folder.
  explicit Pipeline(const std::string& settings);
  Pipeline(Pipeline&& other) noexcept;
  Pipeline& operator=(Pipeline&& other) noexcept;
  ~Pipeline();

  /// Where the next frame goes: memory that the engine reads as it is.
  std::byte* spectra();
  std::size_t spectra_bytes() const;

  /// Turns spectra() into results(), and returns their shape, their type and the time taken.
  FrameHeader process();

  /// Row after row, until the next process().
  const std::byte* results() const;

  /// Takes whole settings again, which may differ as a reload's may. If it throws, nothing changed.
  void retune(const std::string& settings);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spectrad
