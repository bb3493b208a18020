#include "config/settings/settings.hpp"

#include <spdlog/spdlog.h>

#include "common/base/small_file.hpp"
#include "config/settings/draft.hpp"
#include "config/settings/path_keys.hpp"
#include "config/settings/sections.hpp"

namespace spectrad {
namespace {

using config::Setting;

/// With no `curves` the tuning is not read.
Settings read_settings(const Setting& root, const std::optional<SpectraPath>& spectra,
                       const std::optional<config::KnownCurves>& curves) {
  Settings settings;
  const auto file = config::FirstFile::inspect(root, spectra);
  try {
    config::read_pipeline_sections(root, file.array, curves, settings);
  } catch (const Error& error) {
    // A key may be wrong only for the default frame, so the file's own fault comes first.
    if (!file.problem || !curves) throw;
    throw bad_settings("{}. Without its frame, {}", *file.problem, error.what());
  }
  settings.source = config::read_source(root["source"], settings.layout);
  settings.publishers = config::read_publishers(root["publish"], settings);
  config::read_daemon_keys(root, settings);
  return settings;
}

/// Returns an empty path if the folder has been deleted, which matters only to a relative path.
std::filesystem::path current_folder() {
  std::error_code gone;
  return std::filesystem::current_path(gone);
}

}  // namespace

const config::Key& config::settings_table() {
  static const Key table = [] {
    std::vector<Key> keys = pipeline_sections();
    // Printed settings follow a frame on its way, so the source comes straight after `frame`.
    keys.insert(keys.begin() + 1, {"source",
                                   a_section(source_keys()),
                                   kNoDefault,
                                   {},
                                   "Where frames come from.",
                                   When::restart});
    keys.push_back(
        {"publish",
         a_list("a list of entries, each begun with '- url:'", a_section(publisher_keys())),
         kNoDefault,
         {},
         "A list of places where results or spectra go. The default is one entry, and `publish: "
         "[]` is none.",
         When::restart});
    for (Key& key : daemon_keys()) keys.push_back(std::move(key));
    return Key{"", a_section(std::move(keys))};
  }();
  return table;
}

std::vector<std::pair<std::string, const config::Key*>> config::rows_along(const std::string& key) {
  std::vector<std::pair<std::string, const Key*>> rows;
  const Key* row = &settings_table();
  std::string so_far;
  for (const std::string& part : split_key(key)) {
    row = row_inside(*row, part);
    if (row == nullptr) break;
    so_far = join_key(so_far, part);
    rows.emplace_back(so_far, row);
  }
  return rows;
}

config::Draft config::Draft::of(const SettingsOrigin& origin) {
  Draft draft{{}, current_folder(), origin.spectra};
  if (!origin.file.empty()) {
    draft.document = parse_document(read_small_file(origin.file, kMaxSettingsBytes), origin.file);
    draft.file = draft.folder / origin.file;
    draft.folder = std::filesystem::path(draft.file).parent_path();
  }
  return draft.with(origin.overrides, origin.folder);
}

config::Draft config::Draft::with(const std::vector<std::string>& overrides,
                                  const std::string& from) const {
  Draft next = *this;
  SettingContext context{settings_table()};
  const Setting root(next.document, context);
  if (root.given() && !root.is_map()) root.expected("a map of sections, such as frame:");
  for (const std::string& assignment : overrides) apply_override(next.document, assignment, from);
  return next;
}

Settings config::Draft::read(const std::optional<KnownCurves>& curves) const {
  Node filled = document;
  SettingContext context{settings_table(), folder};
  Settings settings = read_settings(Setting(filled, context), spectra, curves);
  // The printed settings do not name a command's own file, so they could not derive its frame.
  if (spectra) fix_derived(*filled.find("frame"));
  settings.input_files = curve_files_in(filled, folder);
  if (!file.empty()) settings.input_files.insert(settings.input_files.begin(), {"--config", file});
  settings.document = std::move(filled);
  settings.warnings = std::move(context.warnings);
  return settings;
}

Settings load_settings(const SettingsOrigin& origin) {
  return config::Draft::of(origin).read(config::KnownCurves());
}

Settings parse_settings(const std::string& yaml) {
  if (yaml.size() > config::kMaxSettingsBytes) {
    throw bad_settings("the settings have {} bytes; the limit is {}", yaml.size(),
                       config::kMaxSettingsBytes);
  }
  return config::read_with_curves(config::parse_document(yaml, "settings"), {});
}

Settings config::read_with_curves(Node document, const KnownCurves& known) {
  return Draft{std::move(document), current_folder()}.with({}).read(known);
}

Settings load_client_settings(const SettingsOrigin& origin) {
  return config::Draft::of(origin).read(std::nullopt);
}

void log_warnings(const Settings& settings) {
  for (const std::string& warning : settings.warnings) spdlog::warn("{}", warning);
}

}  // namespace spectrad
