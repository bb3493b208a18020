#include "config/settings/live_settings.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <functional>

#include "config/settings/changes.hpp"
#include "config/settings/code_rules.hpp"
#include "config/settings/path_keys.hpp"
#include "offline/files/file_pattern.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad::config {
namespace {

constexpr const char* kCodeFile = "pipeline.code.file";
constexpr const char* kBackground = "pipeline.background";
// A captured background is an override like any other, whose values are known and not read.
constexpr const char* kCaptured = "pipeline.background={captured: ";

bool touches(const LiveSettings::Assignments& set, const std::string& setting) {
  return std::any_of(set.begin(), set.end(), [&](const std::string& assignment) {
    const std::string key = parse_assignment(assignment).key;
    return is_within(key, setting) || is_within(setting, key);
  });
}

bool was_reconfigured(const Settings& running, const Draft& written) try {
  check_live_change(running, written.read(std::nullopt));
  return false;
} catch (const Error&) {
  return true;
}

/// Returns the file that a step reads, if it reads one.
std::optional<NamedFile> file_of_step(const Settings& settings, const std::string& step) {
  for (const NamedFile& file : settings.input_files) {
    if (is_within(file.key, join_key("pipeline", step))) return file;
  }
  return std::nullopt;
}

bool is_gone(const NamedFile& file) try {
  std::error_code missing;
  return !std::filesystem::exists(matching_files(file.path).front(), missing);
} catch (const Error&) {
  return true;
}

/// Lists all that decides what the values of a step's curve mean. State files hold this text too.
std::string samples_of_step(const Settings& settings, const std::string& step) {
  if (step == "background") return describe_samples(settings);
  const FrameShape& frame = settings.layout.frame;
  if (is_within(step, "code")) {
    return fmt::format("{} samples or {} bins", settings.layout.taps * frame.kept_samples(),
                       settings.layout.fft_size);
  }
  const int length = settings.layout.window_samples();
  if (step != "resample") return fmt::format("{} samples", length);
  return fmt::format("{} samples from [{}, {}] of {}", length, frame.first_sample(),
                     frame.first_sample() + frame.kept_samples(), frame.samples);
}

/// Returns how a step names its file, without the keys that do not change the curve.
std::string setting_of_step(const Draft& draft, const std::string& step) {
  Node setting = draft.document["pipeline"].along(step);
  for (const char* key : {"interpolation", "samples"}) {
    if (Node* other = setting.find(key)) other->kind = Node::Kind::empty;
  }
  return to_flow_yaml(setting);
}

template <class Predicate>
void erase_keys(LiveSettings::Assignments& assignments, Predicate is_unwanted) {
  const auto has_unwanted_key = [&](const std::string& assignment) {
    return is_unwanted(parse_assignment(assignment).key);
  };
  assignments.erase(std::remove_if(assignments.begin(), assignments.end(), has_unwanted_key),
                    assignments.end());
}

}  // namespace

LiveValues LiveValues::tuning_only() const {
  LiveValues tuning = *this;
  erase_keys(tuning.overrides, std::not_fn(live_setting_of));
  return tuning;
}

std::string describe_samples(const Settings& settings) {
  const FrameShape& frame = settings.layout.frame;
  return fmt::format("samples [{}, {}] of {} {}{}, shifted by {}{}, in channel {} of {}{}",
                     frame.first_sample(), frame.first_sample() + frame.kept_samples(),
                     frame.samples, to_flow_yaml(settings.document["frame"]["format"]),
                     frame.swap_iq ? " with swap_iq" : "", frame.shift,
                     frame.bits ? fmt::format(", {} bits", *frame.bits) : "",
                     frame.kept_channels() > 1 ? "all" : std::to_string(frame.channel.value_or(0)),
                     frame.channels, frame.sample_step() > 1 ? " interleaved" : "");
}

LiveSettings::LiveSettings(const SettingsOrigin& origin)
    : origin_(origin), written_(Draft::of(origin)), settings_(written_.read(KnownCurves())) {}

LiveSettings LiveSettings::reloaded(const Assignments& set, bool forget) const {
  LiveSettings next = *this;
  next.written_ = Draft::of(origin_);
  if (forget) next.values_ = {};
  next.assign(set);
  // Forgetting undoes any reconfiguration, which no other reload can do.
  next.needs_rebuild_ = forget && was_reconfigured(settings_, written_);
  const auto check = next.needs_rebuild_ ? check_reconfiguration : check_live_change;
  // The first check skips the curves, or a changed frame.samples would be reported as a bad curve.
  const Settings shape = next.read_shape();
  check(settings_, shape);
  next.read_curves(shape, nullptr, set);
  check(settings_, next.settings_);
  return next;
}

LiveSettings LiveSettings::tuned(const Assignments& set) const {
  LiveSettings next = *this;
  next.assign(set);
  next.read_tuned(*this, set);
  return next;
}

LiveSettings LiveSettings::without(const std::string& key) const {
  LiveSettings next = *this;
  next.drop(key);
  next.read_tuned(*this, {key + "="});
  return next;
}

void LiveSettings::read_tuned(const LiveSettings& earlier, const Assignments& set) {
  needs_rebuild_ = false;
  const Settings shape = read_shape();
  check_live_change(earlier.settings_, shape);
  read_curves(shape, &earlier, set);
  check_live_change(earlier.settings_, settings_);
}

LiveSettings LiveSettings::with_background(const Curve& mean_line) const {
  LiveSettings next = *this;
  next.needs_rebuild_ = false;
  const std::string assignment = kCaptured + expand_time("{time}") + "}";
  next.assign({assignment});
  next.values_.curves["background"] = {mean_line, describe_samples(settings_), ""};
  next.read_curves(settings_, this, {assignment});
  return next;
}

LiveSettings LiveSettings::reconfigured(const Assignments& set) const {
  LiveSettings next = *this;
  next.needs_rebuild_ = true;
  next.assign(set);
  const std::vector<std::string> dropped = next.read_what_fits(settings_, this, set);
  next.settings_.warnings.insert(next.settings_.warnings.end(), dropped.begin(), dropped.end());
  return next;
}

LiveSettings LiveSettings::restored(const LiveValues& values,
                                    std::vector<std::string>& dropped) const {
  LiveSettings next = *this;
  next.values_ = values;
  next.is_restoring_ = true;
  try {
    dropped = next.read_what_fits(settings_, nullptr, {});
  } catch (const Error& error) {
    const LiveValues tuning = values.tuning_only();
    if (tuning == values) throw;
    // The keys of a protocol go together, and the tuning may still fit the settings file's.
    next = restored(tuning, dropped);
    dropped.push_back(
        fmt::format("what was reconfigured no longer fits, and is dropped ({})", error.what()));
  }
  next.is_restoring_ = false;
  return next;
}

/// Drops each live setting that is refused, unless `set` asks for it. Returns the reasons.
std::vector<std::string> LiveSettings::read_what_fits(const Settings& running,
                                                      const LiveSettings* earlier,
                                                      const Assignments& set) {
  std::vector<std::string> warnings;
  for (;;) {
    try {
      const Settings shape = read_shape();
      check_reconfiguration(running, shape);
      read_curves(shape, earlier, set);
      return warnings;
    } catch (const Refusal& refusal) {
      const auto setting = live_setting_of(refusal.key);
      if (!setting || touches(set, *setting) || !drop(*setting)) throw;
      warnings.push_back(fmt::format("the live value of {} no longer fits, and is dropped ({})",
                                     *setting, refusal.what()));
    }
  }
}

void LiveSettings::assign(const Assignments& set) {
  if (has_capture() && touches(set, kBackground)) drop(kBackground);
  for (const std::string& assignment : set) {
    // With no settings file, paths start from a folder that the next start may not be in.
    add_override(values_.overrides,
                 origin_.file.empty() ? from_current_folder(assignment) : assignment);
  }
}

bool LiveSettings::has_capture() const {
  return values_.curves.count("background") != 0 &&
         values_.curves.at("background").setting.empty() &&
         std::any_of(values_.overrides.begin(), values_.overrides.end(),
                     [](const std::string& each) { return boost::starts_with(each, kCaptured); });
}

/// Forgets what was set live inside one setting. Returns whether there was anything.
bool LiveSettings::drop(const std::string& setting) {
  const std::size_t count = values_.overrides.size();
  erase_keys(values_.overrides, [&](const std::string& key) { return is_within(key, setting); });
  return values_.overrides.size() < count;
}

Settings LiveSettings::read_shape() const {
  check_brings_no_code(written_, values_.overrides);
  return written_.with(values_.overrides).read(std::nullopt);
}

/// A step keeps its curve from the `earlier` settings, unless it or its samples have changed. The
/// code keeps its text.
void LiveSettings::read_curves(const Settings& shape, const LiveSettings* earlier,
                               const Assignments& set) {
  Draft draft = written_.with(values_.overrides);
  KnownCurves known;
  const auto has_code_file = [](const Node& document) {
    return document.along(kCodeFile).kind != Node::Kind::empty;
  };
  if (earlier != nullptr && has_code_file(earlier->settings_.document) &&
      has_code_file(draft.document)) {
    known.code = earlier->settings_.tuning.code.text;
    draft.document.at(kCodeFile) = earlier->settings_.document.along(kCodeFile);
  }
  if (earlier != nullptr && describe_samples(earlier->settings_) == describe_samples(shape) &&
      earlier->settings_.layout.resampled_samples() == shape.layout.resampled_samples()) {
    const Draft earlier_draft = earlier->written_.with(earlier->values_.overrides);
    for (const auto& [step, curve] : curves_of(earlier->settings_.tuning)) {
      const std::string key = join_key("pipeline", step);
      const Node& written = draft.document.along(key);
      if (written.kind != Node::Kind::map || touches(set, key) ||
          to_flow_yaml(written) != to_flow_yaml(earlier_draft.document.along(key)) ||
          samples_of_step(earlier->settings_, step) != samples_of_step(shape, step)) {
        continue;
      }
      known[step] = curve;
      // Only reading a step fills in its defaults and makes its paths absolute.
      draft.document.at(key) = earlier->settings_.document.along(key);
    }
  }
  const std::vector<std::string> warnings = take_kept_curves(shape, set, draft, known);
  settings_ = draft.read(known);
  settings_.warnings.insert(settings_.warnings.end(), warnings.begin(), warnings.end());
  keep_curves();
}

/// Adds to `known` the kept curves that stand in for their files, and returns any warnings.
std::vector<std::string> LiveSettings::take_kept_curves(const Settings& shape,
                                                        const Assignments& set, Draft& draft,
                                                        KnownCurves& known) const {
  std::vector<std::string> warnings;
  for (const auto& [step, kept] : values_.curves) {
    const bool fits = kept.samples == samples_of_step(shape, step);
    if (step == "background" && has_capture()) {
      if (!fits) {
        throw Refusal(kBackground, fmt::format("{} was captured from frames with {}", kBackground,
                                               kept.samples));
      }
      known[step] = kept.values;
      continue;
    }
    const std::optional<NamedFile> file = file_of_step(shape, step);
    if (!file || !fits || known.count(step) != 0 || touches(set, file->key) ||
        kept.setting != setting_of_step(draft, step)) {
      continue;
    }
    if (!is_restoring_) {
      if (!is_gone(*file)) continue;
      warnings.push_back(
          fmt::format("{}: {} has gone, so the values that it had stay", file->key, file->path));
    }
    known[step] = kept.values;
    const std::string key = join_key("pipeline", step);
    anchor_curve_files(draft.document.at(key), key, draft.folder);
  }
  return warnings;
}

/// Keeps the curves of the files that were named live, and a captured background.
void LiveSettings::keep_curves() {
  const Draft draft = written_.with(values_.overrides);
  std::map<std::string, KeptCurve> kept;
  if (has_capture()) kept["background"] = values_.curves.at("background");
  for (const auto& [step, curve] : curves_of(settings_.tuning)) {
    const std::optional<NamedFile> file = file_of_step(settings_, step);
    if (file && touches(values_.overrides, file->key)) {
      kept[step] = {curve, samples_of_step(settings_, step), setting_of_step(draft, step)};
    }
  }
  values_.curves = std::move(kept);
}

}  // namespace spectrad::config
