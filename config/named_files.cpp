#include "config/named_files.hpp"

#include <spdlog/spdlog.h>

#include "common/base/errors.hpp"
#include "offline/files/file_pattern.hpp"

namespace spectrad {

FileFeed::Options file_options_of(const Settings& settings) {
  const SourceSettings& source = settings.source;
  return {source.framing, source.offset, source.loop, settings.layout.scan, source.frames};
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
  for (const PublisherSettings& publisher : settings.publishers) {
    if (!publisher.url.is_file()) continue;
    if (settings.source.url.is_file() &&
        is_among_matches(publisher.url.path, settings.source.url.path)) {
      throw bad_settings("{}.url: {} is the source's own file", publisher.key, publisher.url.path);
    }
    try {
      check_can_record(expand_time(publisher.url.path), publisher.format, overwrite_of(publisher));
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
