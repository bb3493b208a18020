#include "daemon/control/state_file.hpp"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/base/errors.hpp"
#include "common/base/json_text.hpp"
#include "common/base/small_file.hpp"
#include "config/settings/changes.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {
namespace {

namespace fs = std::filesystem;

constexpr int kStateVersion = 1;
constexpr std::size_t kMaxStateBytes = std::size_t{1} << 30;

config::LiveValues read_state_file(const std::string& path) try {
  const auto json = nlohmann::json::parse(read_small_file(path, kMaxStateBytes));
  if (json.at("spectrad_state") != kStateVersion) throw bad_settings("it is of another version");
  config::LiveValues values{json.at("set").get<std::vector<std::string>>()};
  for (const auto& entry : json.items()) {
    if (entry.key() == "spectrad_state" || entry.key() == "set") continue;
    const nlohmann::json& curve = entry.value();
    values.curves[entry.key()] = {curve.at("values").get<Curve>(),
                                  curve.at("samples").get<std::string>(),
                                  curve.value("setting", "")};
  }
  return values;
} catch (const nlohmann::json::exception&) {
  throw bad_settings("it is corrupt");
}

std::string encode_state(const config::LiveValues& values) {
  nlohmann::json json{{"spectrad_state", kStateVersion}, {"set", values.overrides}};
  for (const auto& [step, curve] : values.curves) {
    json[step] = {{"samples", curve.samples}, {"setting", curve.setting}, {"values", curve.values}};
  }
  return json_text(json) + '\n';
}

/// Unlike std::filesystem::canonical(), it also follows a link to a file that is yet to be made.
fs::path follow_links(fs::path path) {
  constexpr int kMaxLinks = 40;  // Linux follows no more.
  std::error_code no_link;
  for (int i = 0; i < kMaxLinks; ++i) {
    const fs::path target = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

/// Gives the file that will replace `old` the same mode, and the same owners as far as allowed.
void copy_access(const fs::path& old, int fd) {
  struct stat status {};
  if (::stat(old.c_str(), &status) != 0) return;
  [[maybe_unused]] const bool has_owners = ::fchown(fd, status.st_uid, status.st_gid) == 0 ||
                                           ::fchown(fd, static_cast<uid_t>(-1), status.st_gid) == 0;
  // A file system with no modes, such as FAT, refuses this, and has none to lose.
  ::fchmod(fd, status.st_mode & ALLPERMS);
}

/// A failure to update the state file only warns, since it is no reason not to start.
void save_or_warn(const std::string& path, const config::LiveValues& values) try {
  save_state(path, values);
} catch (const Error& error) {
  spdlog::warn("state: {}", error.what());
}

}  // namespace

void check_state_file(const config::LiveSettings& live) {
  const Settings& settings = live.settings();
  const std::string& path = settings.state;
  if (path.empty()) return;
  std::error_code missing;
  if (fs::exists(path, missing) && !fs::is_regular_file(path, missing)) {
    throw bad_settings("state: {} is not a regular file", path);
  }
  if (fs::equivalent(path, live.origin().file, missing)) {
    throw bad_settings("state: {} is the settings file itself", path);
  }
  std::vector<NamedFile> inputs = settings.input_files;
  inputs.push_back({"source.url", settings.source.url.path});
  for (const NamedFile& input : inputs) {
    if (fs::equivalent(path, input.path, missing)) {
      throw bad_settings("state: {} is also {}", path, input.key);
    }
  }
  if (::access(follow_links(path).parent_path().c_str(), W_OK) != 0) {
    spdlog::warn("state: cannot write {}: {}; live values will not outlast a restart", path,
                 errno_text());
  }
}

config::LiveSettings restore_state(const config::LiveSettings& written) {
  const std::string& path = written.settings().state;
  std::error_code failure;
  if (path.empty() || !fs::exists(path, failure)) return written;
  try {
    const config::LiveValues saved = read_state_file(path);
    std::vector<std::string> dropped;
    config::LiveSettings live = written.restored(saved, dropped);
    const std::string changes = config::describe_changes(written.settings(), live.settings());
    if (!changes.empty()) spdlog::info("state: {} changes {}", path, changes);
    if (!dropped.empty()) {
      set_state_aside(path, fmt::format("{}", fmt::join(dropped, "; ")), live.values());
    } else if (!(live.values() == saved)) {
      save_or_warn(path, live.values());  // A curve has been read that the file did not keep.
    }
    return live;
  } catch (const Error& error) {
    set_state_aside(path, error.what());
    return written;
  }
}

void set_state_aside(const std::string& path, const std::string& why,
                     const config::LiveValues& rest) {
  const fs::path file = follow_links(path);
  const std::string aside = file.string() + expand_time(".unused-{time}");
  const bool has_rest = !rest.overrides.empty();
  std::error_code failure;
  if (has_rest) {
    fs::copy_file(file, aside, failure);
  } else {
    fs::rename(file, aside, failure);
  }
  spdlog::warn(
      "state: {} {}: {}. {}", path,
      has_rest ? "applies only in part" : "cannot be used, so the settings file alone applies", why,
      failure ? "It cannot be set aside: " + failure.message() : "It is set aside as " + aside);
  if (has_rest && !failure) save_or_warn(path, rest);
}

void save_state(const std::string& path, const config::LiveValues& values) {
  const fs::path target = follow_links(path);
  const std::string draft = target.string() + ".new";
  ::unlink(draft.c_str());  // A daemon that was killed may have left one.
  const Descriptor file = create_file(draft, {false, "remove it"});
  try {
    copy_access(target, file.get());
    write_at(file.get(), 0, encode_state(values));
    if (::fsync(file.get()) != 0 || ::rename(draft.c_str(), target.c_str()) != 0)
      throw fault("{}", errno_text());
  } catch (const Error& error) {
    ::unlink(draft.c_str());
    throw fault("cannot write {}: {}", path, error.what());
  }
  // The rename reaches the disk only when the folder is synced.
  const Descriptor folder(::open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  ::fsync(folder.get());
}

}  // namespace spectrad
