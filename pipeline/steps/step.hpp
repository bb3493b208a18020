// A step of the arithmetic is a source file in this folder, with its keys and their rules, and one
// line in the list in step.cpp. A header of the same name has the formulas that other code needs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/keys/control_hint.hpp"
#include "pipeline/keys/key.hpp"
#include "pipeline/steps/curve_keys.hpp"
#include "pipeline/tables.hpp"

namespace spectrad::config {

inline constexpr int kMaxSamples = 65536;
inline constexpr int kMaxLines = 1'000'000;

/// Curves by their key inside `pipeline`, such as "window" or "code.parameters.flat".
using Curves = std::map<std::string, Curve>;

/// Values that stand in for a step's file or formula.
struct KnownCurves : Curves {
  std::optional<std::string> code{};  ///< It stands in for the text of pipeline.code.file.
};

/// Returns the curves that side files and the state file keep. A step that is off has an empty one.
Curves curves_of(const Tuning& tuning);

/// What a step's tuning is read with.
struct TuningInput {
  /// Copies the step's known curve, which must have one of these lengths. Returns false if there is
  /// none, so that the step has to read its setting.
  bool take_known(const Setting& setting, std::initializer_list<int> lengths, Curve& curve) const;

  const Layout& layout;
  const CurveFiles& files;
  const KnownCurves& known;
  const OutputShape* output = nullptr;  ///< It is set for the steps of an output.
};

/// The most that one value of a step's result depends on. The reference page shows it.
enum class Needs { line, frame, place };

/// One step of the arithmetic. The rows in `keys` fill members of Layout, ScanShape, OutputShape,
/// Tuning and OutputTuning. Its functions do the rest, and any may be null. For a step in `output`,
/// the two readers are called once for each output, which is then the last in the Layout or the
/// Tuning.
struct Step {
  const char* name;
  Needs needs;
  std::string section;  ///< "pipeline", "scan" or "output"
  std::vector<Key> keys;
  /// Reads what decides the size of a buffer.
  void (*read_shape)(const Setting& section, Layout& layout) = nullptr;
  /// Reads what may change from one frame to the next.
  void (*read_tuning)(const Setting& section, const TuningInput& input, Tuning& tuning) = nullptr;
  /// Side files and the state file keep this curve's values. The step's name must be its key.
  Curve Tuning::*curve = nullptr;
  /// Rounds the step's settings for one output into what the engines read.
  void (*prepare_output)(const Layout&, const Tuning&, int index, Output& output) = nullptr;
};

Step segments_step();
Step background_step();
Step code_step();
Step resample_step();
Step window_step();
Step dispersion_step();
Step fft_step();
Step fixed_pattern_step();
Step scan_order_step();
Step registration_step();
Step value_step();
Step second_fft_step();
Step average_step();
Step channels_step();
Step statistic_step();
Step repeats_step();
Step mask_step();
Step slab_step();
Step projection_step();
Step density_step();
Step levels_step();

/// The steps, in the order in which they apply.
const std::vector<Step>& all_steps();

/// Returns a section's own `keys`, followed by those of its steps.
std::vector<Key> with_keys_of_steps(const std::string& section, std::vector<Key> keys = {});

// The simulator describes its optics with the settings of two steps.

void read_resample(const Setting& setting, const LineSamples& line, const CurveFiles& files,
                   Tuning& tuning);
/// Returns an empty curve for `none`.
Curve read_dispersion(const Setting& setting, const LineSamples& line, const CurveFiles& files);

/// The windows that have a name, for any key that takes one.
KeyType a_named_window();
Curve read_named_window(const Setting& setting, int samples);

/// Whether to set memory aside for a fixed pattern. It needs the `layout` with all its outputs.
bool allows_fixed_pattern(const Setting& pipeline, Layout layout);

/// The least power that reads so many decibels.
float least_power_at(double level);

// Refusals that several steps share.

/// Returns "frame.lines is 4", "frame.keep_lines keeps 4" or "pipeline.hop makes 4 segments".
std::string describe_lines(const Layout& layout);
/// Returns "pipeline.hop" or "pipeline.taps", whichever makes the layout's segments.
const char* key_of_segments(const Layout& layout);
/// Refuses a key of an output's section unless the output's values are magnitudes.
void require_magnitudes(const Setting& section, const char* key, const OutputShape& shape);

}  // namespace spectrad::config
