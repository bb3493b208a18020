// Checks and defaults that several commands share.
#pragma once

#include <chrono>
#include <string>

#include "config/settings/command_line.hpp"
#include "config/settings/named_files.hpp"
#include "offline/files/file_feed.hpp"

namespace spectrad::ctl {

inline constexpr std::chrono::milliseconds kSignalPollInterval{100};

/// Throws unless the flag's value is 0, or from 1e-6 to 1e9.
void require_in_range(const char* flag, double value);

Framing parse_framing(const char* flag, const std::string& word);

/// What a command needs in order to reach a daemon.
struct Target {
  /// Adds --wait, --config and --set.
  void add_flags(CommandLine& line);

  std::chrono::milliseconds wait() const;
  /// The given settings, with what was set or reconfigured live if their `control` socket answers.
  Settings settings_in_effect() const;

  SettingsOrigin origin;
  double wait_seconds = 0;
};

/// Returns a URL from the settings as a client must give it, with an absolute path.
std::string address_of(const Url& url);

/// Adds the daemon's own files: its source, its state and its recordings.
void add_files_of_daemon(FilesInUse& files, const Settings& settings);

/// Throws an Error if writing `path` would replace a file that the settings name, or one of
/// `files`.
/// --overwrite does not allow that.
void check_is_not_in_use(const std::string& path, const Settings& settings, FilesInUse files = {});

/// The arguments that say which publisher a command receives from.
struct PublisherChoice {
  /// Adds the URL and --from.
  void add_flags(CommandLine& line);

  /// Returns the URL if one was given. Otherwise it takes the first socket publisher with native
  /// framing that has the named output; with no name, the first of `data`, or else of any data.
  std::string address(const Settings& settings, Data data = Data::magnitudes) const;

  /// Returns the settings' publisher that sent a received result, or null if they have none like
  /// it, as when only a URL was given.
  const PublisherSettings* sender_of(const FrameHeader& header, const Settings& settings) const;

  Arguments url;
  std::string output;
};

/// Warns of the bytes after a feed's last frame, unless it could say so at its start.
void warn_of_leftover(const FileFeed& feed);

/// The flags that say how to read a file of spectra.
struct FileFlags {
  /// Adds --file-framing and --offset.
  void add_flags(CommandLine& line);

  SpectraPath applied_to(std::string pattern) const;

  std::string framing;
  std::int64_t offset = 0;
};

}  // namespace spectrad::ctl
