// Opens and checks the files that the settings name. Each Error from here names the key.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "config/settings/settings.hpp"
#include "offline/files/file_feed.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {

/// Files that a run needs, and that no recording may replace. It knows each by any name or link,
/// even one that does not exist yet.
class FilesInUse {
 public:
  /// `use` completes the words "PATH is ...".
  void add(const std::string& path, const std::string& use);
  /// Adds the files that a pattern matches, and the files that are read along with them.
  void add_recordings(const std::string& pattern, const std::string& use);
  /// Adds the settings file, the curves and the backgrounds.
  void add_inputs_of(const Settings& settings);

  std::optional<std::string> use_of(const std::string& path) const;

  /// Throws an Error if a recording at `path` would replace or remove one of them, by its own name
  /// or by that of a part or a side file.
  void check_can_record(const std::string& path);

  OldParts& old_parts() { return old_parts_; }

 private:
  void check_file(const char* role, const std::string& path) const;

  std::map<std::string, std::string> uses_;  // By each file's identity.
  OldParts old_parts_;
};

/// How the source's file is to be read.
FileFeed::Options file_options_of(const Settings& settings);

/// How a command's own file is to be read.
FileFeed::Options file_options_of(const Settings& settings, const SpectraPath& spectra);

/// Returns null unless the source is a file.
std::unique_ptr<FileFeed> open_source_file_quietly(const Settings& settings);

/// Opens the source's file, if there is one, and logs any warning about it.
std::unique_ptr<FileFeed> open_source_file(const Settings& settings);

Overwrite overwrite_of(const PublisherSettings& publisher);

/// Throws the Error that opening the publishers' files would, but changes nothing. An optional file
/// only gets a warning, unless it would replace a file that the run needs.
void check_output_files(const Settings& settings);

/// Checks the source's file as well as the publishers'.
void check_files(const Settings& settings);

}  // namespace spectrad
