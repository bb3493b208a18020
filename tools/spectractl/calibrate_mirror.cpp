#include "tools/spectractl/calibrate_mirror.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <string>

#include "common/base/errors.hpp"
#include "common/base/text.hpp"
#include "offline/calibration/mirror_calibration.hpp"
#include "offline/pictures/chart.hpp"
#include "offline/pictures/picture.hpp"
#include "tools/spectractl/calibrate_output.hpp"

namespace spectrad::ctl {
namespace {

/// Shows each depth's peak width and signal-to-noise ratio, and the roll-off, in the bins of the
/// settings' own FFT.
class MirrorReport {
 public:
  MirrorReport(const MirrorCalibration& result, const Layout& layout);

  std::string table() const;
  GreyImage plot() const;

 private:
  std::string describe_roll_off() const;

  const std::vector<MirrorDepth>& depths_;
  double padding_;  ///< The settings' bins in one bin of an FFT without padding.
  double last_bin_;
};

constexpr std::uint8_t kBeforeGrey = 175;
constexpr std::uint8_t kAfterGrey = 0;

/// The part of a depth's profile around its peak. Whole profiles would bury each other in noise.
Series peak_outline(const Curve& profile, const MirrorPeak& peak, double bin_step,
                    std::uint8_t grey) {
  const int size = static_cast<int>(profile.size());
  const int centre = std::min(static_cast<int>(std::lround(std::abs(peak.bin))), size - 1);
  const double foot = std::max(peak.noise_db + 6, profile[centre] - 20);
  int first = std::max(centre - 3, 0);
  int last = std::min(centre + 3, size - 1);
  while (first > 0 && profile[first] > foot) --first;
  while (last < size - 1 && profile[last] > foot) ++last;
  Series outline{Series::Style::line, grey, "", {}};
  for (int bin = first; bin <= last; ++bin)
    outline.points.push_back({std::copysign(bin * bin_step, peak.bin), profile[bin]});
  return outline;
}

double highest_point(const Series& series) {
  double most = 0;
  for (const ChartPoint& point : series.points) most = std::max(most, point.y);
  return most;
}

MirrorReport::MirrorReport(const MirrorCalibration& result, const Layout& layout)
    : depths_(result.depths),
      padding_(1.0 * layout.fft_size / layout.resampled_samples()),
      last_bin_(layout.fft_size / 2.0) {}

std::string MirrorReport::describe_roll_off() const {
  const std::optional<double> slope = roll_off(depths_);
  if (!slope) return "roll-off: unknown, since the depths are alike";
  return fmt::format("roll-off: {:.2f} dB per 100 bins", -100 * *slope / padding_);
}

std::string MirrorReport::table() const {
  std::string text = "     bin  lines  width before  width after  level dB  SNR dB\n";
  for (const MirrorDepth& depth : depths_) {
    const MirrorPeak& peak = depth.after;
    text += fmt::format(
        "{:8.1f}{:7}{:>14}{:13.2f}{:10.1f}{:8.1f}\n", peak.bin * padding_, depth.lines,
        depth.width_before ? fmt::format("{:.2f}", *depth.width_before * padding_) : "-",
        peak.width * padding_, peak.level_db, peak.snr_db());
  }
  return text + describe_roll_off() + '\n';
}

GreyImage MirrorReport::plot() const {
  std::vector<Series> outlines;
  outlines.reserve(depths_.size());
  for (const MirrorDepth& depth : depths_)
    outlines.push_back(peak_outline(depth.profile_before, depth.after, padding_, kBeforeGrey));
  outlines.back().name = "before";

  Series before{Series::Style::dots, kBeforeGrey, "before", {}};
  Series after{Series::Style::dots, kAfterGrey, "after", {}};
  Series snr = after;
  ChartAxis level{"level (dB)", INFINITY, -INFINITY};
  for (const MirrorDepth& depth : depths_) {
    const MirrorPeak& peak = depth.after;
    const double bin = peak.bin * padding_;
    outlines.push_back(peak_outline(depth.profile_after, peak, padding_, kAfterGrey));
    if (depth.width_before) before.points.push_back({bin, *depth.width_before * padding_});
    after.points.push_back({bin, peak.width * padding_});
    snr.points.push_back({bin, peak.snr_db()});
    level.low = std::min(level.low, peak.noise_db);
    level.high = std::max(level.high, peak.level_db + 5);
  }
  outlines.back().name = "after";

  const ChartAxis bins{"depth (bins)", depths_.front().after.bin < 0 ? -last_bin_ : 0, last_bin_};
  const auto width_chart = [&](const Series& widths) {
    const ChartAxis width{"width (bins)", 0, 1.2 * std::max(highest_point(widths), 1.0)};
    return Chart{"width at half height", bins, width, {widths}};
  };
  const ChartAxis ratio{"ratio (dB)", 0, 1.2 * highest_point(snr)};
  return draw_charts({{"peaks, " + describe_roll_off(), bins, level, outlines},
                      width_chart(before),
                      width_chart(after),
                      {"signal-to-noise ratio", bins, ratio, {snr}}});
}

MirrorSides parse_sides(const std::string& text) {
  if (text.empty()) return MirrorSides::unknown;
  if (text == "one") return MirrorSides::one;
  if (text == "both") return MirrorSides::both;
  throw bad_call("--sides: expected one or both, got {}", in_quotes(text));
}

std::string polynomial_to_yaml(const std::vector<double>& coefficients) {
  return fmt::format("polynomial: [{:.12g}]", fmt::join(coefficients, ", "));
}

std::string dispersion_to_yaml(const MirrorDispersion& dispersion) {
  if (!dispersion.polynomial.empty()) return "{" + polynomial_to_yaml(dispersion.polynomial) + "}";
  return fmt::format("{{a2: {:.4e}, a3: {:.4e}}}", dispersion.a2, dispersion.a3);
}

/// The new value replaces the whole key, so it repeats what else the settings say there.
std::string resample_to_yaml(const std::vector<double>& positions, const Settings& settings) {
  std::string text = "{" + polynomial_to_yaml(positions);
  if (settings.tuning.interpolation == Interpolation::linear) text += ", interpolation: linear";
  if (const auto samples = settings.layout.resample_to)
    text += fmt::format(", samples: {}", *samples);
  return text + "}";
}

void explain_sides(const MirrorCalibration& result) {
  const bool both = result.sides == MirrorSides::both;
  if (result.guessed_sides) {
    std::cerr << fmt::format(
        "These depths do not show whether the mirror crossed zero delay. This answer assumes that "
        "it {}. If that is wrong, other depths will be blurred: add --sides {}, or record a third "
        "depth.\n",
        both ? "did" : "did not", both ? "one" : "both");
  }
  if (result.omits_dispersion) {
    std::cerr << fmt::format(
        "The dispersion is slight, and its sign depends on the side that the sample is on, so it "
        "is left out. It is {} on one side and {} on the other. Calibrate on a sample to choose.\n",
        dispersion_to_yaml(result.dispersion), dispersion_to_yaml(result.dispersion.negated()));
  } else if (both) {
    std::cerr << fmt::format(
        "The mirror was on both sides of zero delay. For a sample on the side of the negative "
        "bins, the dispersion is {}.\n",
        dispersion_to_yaml(result.dispersion.negated()));
  }
}

}  // namespace

void MirrorFlags::add_flags(CommandLine& line) {
  line.flag("mirror", wanted, "the lines show a mirror at two or more depths: find resampling too")
      .option("sides", "one|both", sides, "with --mirror: on which sides of zero delay it was")
      .option("plot", "FILE", plot, "with --mirror: draw its peaks, widths and roll-off as a PNG");
}

void MirrorFlags::check(bool background_only) const {
  if (wanted && background_only) throw bad_call("give --mirror or --background-only, not both");
  if (!wanted && !plot.empty()) throw bad_call("--plot needs --mirror");
  if (!wanted && !sides.empty()) throw bad_call("--sides needs --mirror");
}

void calibrate_on_mirror(const CalibrationInput& input, const MirrorFlags& flags) {
  const Settings& settings = input.settings;
  const MirrorSides sides = parse_sides(flags.sides);
  const bool needs_background = settings.tuning.background == Background::none;
  if (needs_background) input.check_can_write("--background", input.flags.background);
  if (!flags.plot.empty()) {
    input.check_can_write("--plot", flags.plot);
    if (needs_background &&
        std::filesystem::absolute(flags.plot).lexically_normal() ==
            std::filesystem::absolute(input.flags.background).lexically_normal())
      throw bad_call("--plot and --background name the same file");
  }

  constexpr int kMaxLines = 1024;
  Channels channels = input.read_usable_lines();
  for (LineSet& lines : channels)
    lines = lines.spread(kMaxLines / static_cast<int>(channels.size()));
  const MirrorCalibration result =
      calibrate_mirror_lines(channels, settings.tuning, input.depths, sides);

  const MirrorReport report(result, settings.layout);
  int with_peak = 0;
  for (const MirrorDepth& depth : result.depths) with_peak += depth.lines;
  std::cerr << fmt::format("depths judged: {}\nlines that show a peak: {} of {}\n",
                           input.format_depths(result.judged), with_peak, count_lines(channels))
            << report.table();
  if (!flags.plot.empty()) write_file(flags.plot, input.flags.overwrite, encode_png(report.plot()));
  if (!result.is_gain) {
    std::cerr << "The peaks are no narrower than with the present settings, so no change is "
                 "proposed.\n";
    propose({}, input);
    return;
  }
  explain_sides(result);
  Proposal proposal;
  if (needs_background) {
    proposal.backgrounds = result.backgrounds;
    proposal.removed_peaks = result.removed_peaks;
  }
  proposal.resample = resample_to_yaml(result.positions, settings);
  if (!result.omits_dispersion) proposal.dispersion = dispersion_to_yaml(result.dispersion);
  propose(proposal, input);
}

}  // namespace spectrad::ctl
