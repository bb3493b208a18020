#include "config/settings/named_files.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <filesystem>

#include "common/base/errors.hpp"
#include "offline/files/file_pattern.hpp"
#include "offline/files/recording_format.hpp"

namespace spectrad {
namespace {

namespace fs = std::filesystem;

/// Equal for all the names of one file. A terminal or a socket has none, since it can be shared.
std::optional<std::string> identity_of(fs::path path) {
  constexpr int kMostLinks = 40;
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
    if (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) return std::nullopt;
    return fmt::format("{}:{}", status.st_dev, status.st_ino);
  }
  // A file that is yet to be made is where its links lead.
  std::error_code missing;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, missing); ++links) {
    path = path.parent_path() / fs::read_symlink(path, missing);
  }
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, missing), missing);
  return (missing ? path : resolved).native();
}

/// Runs a check of a publisher's file, and puts its key before any Error.
template <class Check>
void check_url(const PublisherSettings& publisher, Check check) try {
  if (publisher.url.is_file()) check(publisher.url.path);
} catch (const Error& error) {
  throw bad_settings("{}.url: {}", publisher.key, error.what());
}

void check_files_are_apart(const Settings& settings, FilesInUse& files) {
  FilesInUse recordings;
  if (settings.source.url.is_file()) {
    files.add_recordings(settings.source.url.path, "the source's own file");
  }
  files.add_inputs_of(settings);
  if (!settings.state.empty()) files.add(settings.state, "the file of state");
  for (const PublisherSettings& publisher : settings.publishers) {
    check_url(publisher, [&](const std::string& path) {
      files.check_can_record(path);
      if (const auto other = recordings.use_of(path))
        throw bad_settings("{} is also {}", path, *other);
      recordings.add(path, publisher.key + ".url");
    });
  }
  // The names of later parts and of side files are taken only once a recording has begun.
  for (const PublisherSettings& publisher : settings.publishers) {
    check_url(publisher, [&](const std::string& path) {
      const std::optional<std::string> first = first_part_of(path);
      if (const auto other = first ? recordings.use_of(*first) : std::nullopt) {
        throw bad_settings("{} is the name of a later part of {}", path, *other);
      }
      for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
        const auto other = publisher.side_files ? recordings.use_of(side_file) : std::nullopt;
        if (other) throw bad_settings("its side file {} is also {}", side_file, *other);
      }
    });
  }
}

}  // namespace

void FilesInUse::add(const std::string& path, const std::string& use) {
  if (const auto identity = identity_of(path)) uses_.emplace(*identity, use);
}

void FilesInUse::add_recordings(const std::string& pattern, const std::string& use) {
  for (const std::string& path : matching_files(pattern)) {
    add(path, use);
    for (const std::string& companion : companions_of(path)) add(companion, "a part of " + use);
    for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
      if (is_side_file(side_file)) add(side_file, "a side file of " + use);
    }
  }
}

void FilesInUse::add_inputs_of(const Settings& settings) {
  for (const auto& [key, path] : settings.input_files) {
    try {
      add_recordings(path, "the file of " + key);
    } catch (const Error&) {
      // A curve whose values were kept, as in a state or a side file, may have lost its files.
      add(path, "the file of " + key);
    }
  }
}

std::optional<std::string> FilesInUse::use_of(const std::string& path) const {
  const std::optional<std::string> identity = identity_of(path);
  const auto found = identity ? uses_.find(*identity) : uses_.end();
  return found == uses_.end() ? std::nullopt : std::optional(found->second);
}

void FilesInUse::check_can_record(const std::string& path) {
  check_file("", path);
  for (const std::string& part : old_parts_.of(path)) check_file("its part ", part);
}

void FilesInUse::check_file(const char* role, const std::string& path) const {
  if (const auto use = use_of(path)) throw bad_settings("{}{} is {}", role, path, *use);
  for (const std::string& side_file : {side_json_of(path), side_csv_of(path)}) {
    // A recorder leaves any other file that has a side file's name.
    std::error_code missing;
    if (fs::exists(side_file, missing) && !is_side_file(side_file)) continue;
    if (const auto use = use_of(side_file)) {
      throw bad_settings("its side file {} is {}", side_file, *use);
    }
  }
}

FileFeed::Options file_options_of(const Settings& settings, const SpectraPath& spectra) {
  FileFeed::Options options{spectra.framing, spectra.offset};
  options.scan = settings.layout.scan;
  options.joins_frames = settings.layout.lead_samples() > 0;
  options.lines_given = settings.lines_given;
  options.array = settings.source.array;
  options.joined = settings.source.joined;
  return options;
}

FileFeed::Options file_options_of(const Settings& settings) {
  const SourceSettings& source = settings.source;
  FileFeed::Options options =
      file_options_of(settings, {source.url.path, source.offset, source.framing});
  options.loop = source.loop;
  options.frames = source.frames;
  return options;
}

std::unique_ptr<FileFeed> open_source_file_quietly(const Settings& settings) try {
  const SourceSettings& source = settings.source;
  if (!source.url.is_file()) return nullptr;
  return std::make_unique<FileFeed>(source.url.path, settings.layout.frame,
                                    file_options_of(settings));
} catch (const Error& error) {
  throw bad_settings("source.url: {}", error.what());
}

std::unique_ptr<FileFeed> open_source_file(const Settings& settings) {
  auto file = open_source_file_quietly(settings);
  if (file && file->warning()) spdlog::warn("source.url: {}", *file->warning());
  return file;
}

Overwrite overwrite_of(const PublisherSettings& publisher) {
  return {publisher.overwrite,
          "set " + publisher.key + ".overwrite to true; or put {time} in the file's name"};
}

void check_output_files(const Settings& settings) {
  FilesInUse files;
  check_files_are_apart(settings, files);
  for (const PublisherSettings& publisher : settings.publishers) {
    if (!publisher.url.is_file()) continue;
    try {
      const std::string path = expand_time(publisher.url.path);
      check_can_record(path, publisher.format, overwrite_of(publisher));
      files.old_parts().check_can_remove(path, overwrite_of(publisher));
    } catch (const Error& error) {
      if (!publisher.recording.optional)
        throw bad_settings("{}.url: {}", publisher.key, error.what());
      spdlog::warn("{}.url: {}; it is optional", publisher.key, error.what());
    }
  }
}

void check_files(const Settings& settings) {
  open_source_file(settings);
  check_output_files(settings);
}

}  // namespace spectrad
