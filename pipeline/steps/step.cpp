#include "pipeline/steps/step.hpp"

#include <algorithm>

namespace spectrad::config {

const std::vector<Step>& all_steps() {
  static const std::vector<Step> steps{
      segments_step(),
      background_step(),
      code_step(),
      resample_step(),
      window_step(),
      dispersion_step(),
      fft_step(),
      fixed_pattern_step(),
      scan_order_step(),
      registration_step(),
      // The rest run once for each output.
      value_step(),
      second_fft_step(),
      average_step(),
      channels_step(),
      statistic_step(),
      repeats_step(),
      mask_step(),
      slab_step(),
      projection_step(),
      density_step(),
      levels_step(),
  };
  return steps;
}

std::vector<Key> with_keys_of_steps(const std::string& section, std::vector<Key> keys) {
  for (const Step& step : all_steps()) {
    if (step.section == section) keys.insert(keys.end(), step.keys.begin(), step.keys.end());
  }
  return keys;
}

Curves curves_of(const Tuning& tuning) {
  Curves curves;
  for (const Step& step : all_steps()) {
    if (step.curve != nullptr) curves[step.name] = tuning.*step.curve;
  }
  for (const CodeParameter& parameter : tuning.code.parameters) {
    if (parameter.is_curve) curves[join_key("code.parameters", parameter.name)] = parameter.values;
  }
  return curves;
}

bool TuningInput::take_known(const Setting& setting, std::initializer_list<int> lengths,
                             Curve& curve) const {
  const auto found = known.find(setting.key().substr(setting.key().find('.') + 1));
  if (found == known.end()) return false;
  curve = found->second;
  if (std::count(lengths.begin(), lengths.end(), static_cast<int>(curve.size())) == 0) {
    setting.refuse(fmt::format("its recorded curve has {} values, but {} are needed", curve.size(),
                               *lengths.begin()));
  }
  return true;
}

std::string describe_lines(const Layout& layout) {
  const FrameShape& frame = layout.frame;
  if (layout.hop > 0)
    return fmt::format("pipeline.hop makes {} segments", layout.transformed_lines());
  return fmt::format("{} {}", frame.keep_lines ? "frame.keep_lines keeps" : "frame.lines is",
                     frame.kept_lines());
}

const char* key_of_segments(const Layout& layout) {
  return layout.hop > 0 ? "pipeline.hop" : "pipeline.taps";
}

void require_magnitudes(const Setting& section, const char* key, const OutputShape& shape) {
  if (shape.value == ValueKind::magnitude) return;
  section[key].refuse(fmt::format("this needs magnitudes, but {} is {}", section["value"].key(),
                                  name_of(kValueKinds, shape.value)));
}

}  // namespace spectrad::config
