#include "tools/spectractl/calibrate_output.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <filesystem>
#include <iostream>

#include "common/base/errors.hpp"
#include "config/settings/draft.hpp"
#include "offline/files/npy.hpp"
#include "pipeline/tables.hpp"

namespace spectrad::ctl {
namespace {

/// Gives a row for each sample, and a column for each channel.
std::string encode_backgrounds(const std::vector<Curve>& curves, const std::string& path) {
  const std::size_t samples = curves.front().size();
  std::string text =
      curves.size() == 1
          ? "# The background, a value for each sample.\n"
          : "# The background: a row for each sample, and a column for each channel.\n";
  Curve values;
  for (std::size_t m = 0; m < samples; ++m) {
    for (const Curve& curve : curves) {
      values.push_back(curve[m]);
      text += fmt::format("{:.9g}{}", curve[m], &curve == &curves.back() ? '\n' : '\t');
    }
  }
  if (!has_npy_suffix(path)) return text;
  NpyArray array{"<f8", {samples}};
  if (curves.size() > 1) array.shape.push_back(curves.size());
  return encode_npy_header(array).append(reinterpret_cast<const char*>(values.data()),
                                         values.size() * sizeof(double));
}

void report_removed_peaks(const Proposal& proposal, const CalibrationInput& input) {
  for (const RemovedPeak& peak : proposal.removed_peaks) {
    std::cerr << fmt::format(
        "peak that the background removes: bin {}{}, by {:.0f} dB\n", input.own_bin(peak.bin),
        proposal.backgrounds.size() > 1 ? fmt::format(" of channel {}", peak.channel) : "",
        peak.loss_db);
  }
  if (proposal.removed_peaks.empty()) return;
  std::cerr << "Such a peak is the same in every line. If it belongs to the sample, as a level "
               "cover glass does, take the background from a recording with no sample, with "
               "--background-only.\n";
}

/// New values for keys of one section of the settings.
struct SectionChange {
  std::vector<std::string> path;
  std::vector<std::pair<std::string, std::string>> values;
};

/// The levels are those of a cross-section's magnitudes, so they go to the first output that is
/// one.
std::optional<SectionChange> change_of_levels(const Levels& levels, const Settings& settings) {
  const Tables tables(settings.layout, settings.tuning);
  for (int output = 0; output < settings.layout.output_count(); ++output) {
    const OutputShape& shape = settings.layout.outputs[output];
    if (shape.value != ValueKind::magnitude || shape.projection != Projection::none ||
        (shape.repeats != Repeats::each && shape.repeats != Repeats::mean)) {
      continue;
    }
    const double reference = std::round(-20 * std::log10(tables.output(output).gain));
    return SectionChange{
        output == 0 ? Arguments{"output"} : Arguments{"outputs", shape.name},
        {{"scale", "db"},
         {"range", fmt::format("[{:g}, {:g}]", levels[0] - reference, levels[1] - reference)}}};
  }
  return std::nullopt;
}

std::string changes_to_yaml(const std::vector<SectionChange>& changes) {
  std::string text;
  for (const auto& [path, values] : changes) {
    if (values.empty()) continue;
    std::string indent;
    for (const std::string& name : path) {
      text += fmt::format("{}{}:\n", indent, name);
      indent += "  ";
    }
    for (const auto& [key, value] : values) text += fmt::format("{}{}: {}\n", indent, key, value);
  }
  return text;
}

std::string changed_settings_to_yaml(const std::vector<SectionChange>& changes,
                                     config::Node document) {
  for (const auto& [path, values] : changes) {
    for (const auto& [key, value] : values)
      config::apply_override(document, fmt::format("{}.{}={}", fmt::join(path, "."), key, value));
  }
  return config::to_yaml(document);
}

/// Returns the keys that are `written`, with their values `in_effect`, whose paths are absolute.
config::Node only_written(const config::Node& in_effect, const config::Node& written) {
  using Kind = config::Node::Kind;
  if (in_effect.kind != Kind::map || (written.kind != Kind::map && written.kind != Kind::empty))
    return in_effect;
  config::Node kept{Kind::map, in_effect.name, in_effect.origin, "", {}};
  for (const config::Node& child : in_effect.children) {
    const config::Node& given = written[child.name];
    if (given.kind != Kind::empty) kept.children.push_back(only_written(child, given));
  }
  return kept;
}

/// Neither defaults nor what the recording filled in are among these, so they suit other files too.
config::Node given_settings(const CalibrationInput& input) {
  SettingsOrigin origin = input.flags.origin;
  if (origin.spectra) {
    // What --set says of the source is then meant for this recording alone.
    const auto is_of_source = [](const std::string& assignment) {
      return config::parse_assignment(assignment).parts.front() == "source";
    };
    Arguments& set = origin.overrides;
    set.erase(std::remove_if(set.begin(), set.end(), is_of_source), set.end());
  }
  return only_written(input.settings.document, config::Draft::of(origin).document);
}

}  // namespace

std::string path_to_yaml(const std::string& path) {
  const std::string absolute = std::filesystem::absolute(path).lexically_normal();
  return "'" + boost::replace_all_copy(absolute, "'", "''") + "'";
}

void propose(const Proposal& proposal, const CalibrationInput& input) {
  SectionChange steps{{"pipeline"}, {}};
  if (!proposal.backgrounds.empty()) {
    const std::string& file = input.flags.background;
    write_file(file, input.flags.overwrite, encode_backgrounds(proposal.backgrounds, file));
    report_removed_peaks(proposal, input);
    steps.values.emplace_back("background", fmt::format("{{file: {}}}", path_to_yaml(file)));
  }
  if (!proposal.resample.empty()) steps.values.emplace_back("resample", proposal.resample);
  if (!proposal.dispersion.empty()) steps.values.emplace_back("dispersion", proposal.dispersion);

  std::vector<SectionChange> changes{steps};
  std::string yaml;
  if (const auto& levels = proposal.levels) {
    if (const auto change = change_of_levels(*levels, input.settings)) {
      changes.push_back(*change);
    } else {
      yaml =
          fmt::format("# An output of magnitudes would take scale: db and range: [{:g}, {:g}].\n",
                      (*levels)[0], (*levels)[1]);
    }
  }
  const CalibrationFlags& flags = input.flags;
  yaml += flags.print_config     ? changed_settings_to_yaml(changes, input.settings.document)
          : flags.output.empty() ? changes_to_yaml(changes)
                                 : changed_settings_to_yaml(changes, given_settings(input));
  if (flags.output.empty()) {
    std::cout << yaml;
  } else {
    write_file(flags.output, flags.overwrite, yaml);
  }
}

}  // namespace spectrad::ctl
