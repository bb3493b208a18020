// The settings that give a step its curve: a file, or a polynomial's coefficients.
#pragma once

#include <string>
#include <vector>

#include "pipeline/keys/key.hpp"
#include "pipeline/layout.hpp"
#include "pipeline/steps/curve.hpp"

namespace spectrad::config {

KeyType a_curve_file();
KeyType a_recording();
KeyType a_polynomial();

std::vector<double> read_coefficients(const Setting& setting);

/// How many samples a line has at each step.
struct LineSamples {
  static LineSamples of(const Layout& layout);
  /// For a line that keeps its length.
  static LineSamples of(const FrameShape& frame);

  /// Returns the values of the kept samples, from a curve of the whole line or of just those.
  Curve crop(const Curve& pixels) const;

  int whole;
  int first;  ///< The first kept sample.
  int kept;
  int resampled;
  int taps = 1;  ///< The window is as long as so many resampled lines.
};

/// A curve, with its setting and its file, if it has one, for messages.
struct NamedCurve {
  [[noreturn]] void refuse(const std::string& why) const;
  void warn(const std::string& why) const;

  bool is_all_zeros() const;
  void warn_if_index() const;

  Curve values;
  Setting setting;
  std::string path;
};

/// Reads the files that steps' settings name. config/ implements it, since pipeline/ opens no file.
class CurveFiles {
 public:
  virtual ~CurveFiles() = default;

  /// Reads a_curve_file() with a value for each sample of the window. `hint` is added to the
  /// refusal of another length.
  virtual NamedCurve resampled_curve(const Setting& setting, const LineSamples& line,
                                     const std::string& hint) const = 0;

  /// Reads a_curve_file() with a value for each pixel, and returns those of the kept samples.
  virtual NamedCurve pixel_curve(const Setting& setting, const LineSamples& line) const = 0;

  /// Reads a_curve_file() with a curve of pixels for all channels, or one for each. Returns a curve
  /// as background_at() takes it.
  virtual Curve background_in_file(const Setting& setting, const FrameShape& frame) const = 0;

  /// Reads a_recording(), and returns the mean of each kept value, for one kept channel after
  /// another.
  virtual Curve mean_of_recording(const Setting& setting, const FrameShape& frame) const = 0;

  /// Reads a_curve_file() with either of these numbers of values.
  virtual NamedCurve sample_or_bin_curve(const Setting& setting, int samples, int bins) const = 0;

  /// Reads a_file() of text, of up to `limit` bytes, without its byte order mark.
  virtual std::string text_of(const Setting& setting, std::size_t limit) const = 0;
};

}  // namespace spectrad::config
