#include <iostream>

#include "common/base/errors.hpp"
#include "common/base/progress.hpp"
#include "offline/calibration/calibration.hpp"
#include "tools/spectractl/calibrate_mirror.hpp"
#include "tools/spectractl/calibrate_output.hpp"
#include "tools/spectractl/commands.hpp"

namespace spectrad::ctl {
namespace {

void report(const Calibration& result, const CalibrationInput& input) {
  if (input.settings.layout.frame.kept_channels() > 1)
    std::cerr << "channel with the sharpest sample: " << result.channel << '\n';
  std::cerr << "depths judged: " << input.format_depths(result.depths) << '\n';
  for (const DepthRange& range : result.fixed_reflections)
    std::cerr << "fixed reflection left out: " << input.format_depths(range) << '\n';
  std::cerr << fmt::format(
      "gain from the best dispersion: {:+.1f}% ± {:.1f}%, checked on {} lines\n",
      100 * (result.gain - 1), 100 * result.gain_error, result.checked_lines);
  if (!result.dispersion)
    std::cerr << "That is no real gain, so no change of dispersion is proposed.\n";
  if (result.spares_peak) {
    std::cerr
        << "The settings' background stays, since this recording's would remove a peak that may be "
           "the sample's. If it is a stray reflection, add --set pipeline.background=none.\n";
  } else if (result.backgrounds.empty()) {
    std::cerr << "The settings' background is as good as this recording's, so it stays.\n";
  } else if (result.background_is_smoothed) {
    std::cerr << "The sample is the same in every line, or the lines are few, so the background is "
                 "a smoothed mean. A recording with no sample and --background-only gives a better "
                 "one.\n";
  }
  if (input.settings.tuning.interpolation == Interpolation::none) {
    std::cerr << "These settings have no pipeline.resample. Unless the samples are even in "
                 "wavenumber, add it and calibrate again.\n";
  }
  std::cerr << fmt::format("sharpness: {:.4f} before, {:.4f} after\n", result.sharpness_before,
                           result.sharpness_after);
  if (result.sharpness_after < result.sharpness_before && !result.fixed_reflections.empty())
    std::cerr << "The first figure is higher because it counts a fixed reflection too.\n";
}

void calibrate_background(const CalibrationInput& input) {
  if (input.depths) throw bad_call("--background-only judges no depths, so it takes no --depth");
  input.check_can_write("--background", input.flags.background);
  const FrameShape& frame = input.settings.layout.frame;
  config::MeanLine mean(frame);
  const Channels channels = input.read_lines(&mean);
  Proposal proposal;
  proposal.backgrounds =
      split_background(mean.curve(input.path), frame.kept_samples(), frame.kept_channels());
  proposal.removed_peaks =
      find_removed_peaks(channels, proposal.backgrounds, input.settings.tuning);
  propose(proposal, input);
}

void calibrate_on_sample(const CalibrationInput& input) {
  input.check_can_write("--background", input.flags.background);
  const Channels channels = input.read_usable_lines();
  std::cerr << fmt::format("searching a2 and a3 on {} lines\n", count_lines(channels));

  std::optional<ProgressLine> progress(std::in_place, "steps");
  const std::optional<Calibration> result =
      calibrate_lines(channels, input.settings.tuning, input.depths,
                      [&](int done, int total) { progress->show(done, total); });
  progress.reset();
  if (!result) {
    throw bad_settings(
        "no sample in {} comes into focus, so no change is proposed. If it was recorded without "
        "one, --background-only writes its mean. If it shows a faint mirror that stands still, "
        "give its bins with --depth. Otherwise scan a sample whose depth varies, and "
        "check frame.samples, frame.format and the offset.",
        input.path);
  }
  report(*result, input);
  Proposal proposal{result->backgrounds, result->removed_peaks, "", "", result->levels};
  if (const auto& found = result->dispersion)
    proposal.dispersion = fmt::format("{{a2: {:.3e}, a3: {:.3e}}}", found->a2, found->a3);
  propose(proposal, input);
}

}  // namespace

void calibrate(const Arguments& arguments) {
  CalibrationFlags flags;
  bool background_only = false;
  MirrorFlags mirror;
  CommandLine line(
      "spectractl calibrate [RECORDING] --config FILE [options]\n\nFinds background, dispersion "
      "and levels from a file of spectra, by default the\nsettings' own source, "
      "and prints YAML for those settings. It uses their frame, resample and window.");
  line.flag("background-only", background_only, "write the plain mean, and search nothing");
  mirror.add_flags(line);
  flags.add_flags(line);
  if (!line.parse(arguments)) return;
  mirror.check(background_only);

  const CalibrationInput input(flags);
  if (background_only) {
    calibrate_background(input);
  } else if (mirror.wanted) {
    calibrate_on_mirror(input, mirror);
  } else {
    calibrate_on_sample(input);
  }
}

}  // namespace spectrad::ctl
