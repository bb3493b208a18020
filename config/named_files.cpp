#include "config/named_files.hpp"

#include <filesystem>

#include "common/base/errors.hpp"
#include "offline/files/file_feed.hpp"

namespace spectrad {

std::unique_ptr<FrameFeed> open_source_file(const Settings& settings) try {
  const SourceSettings& source = settings.source;
  if (!source.url.is_file()) return nullptr;
  return std::make_unique<FileFeed>(
      source.url.path, settings.layout.frame,
      FileFeed::Options{source.framing, source.offset, source.loop, settings.layout.scan});
} catch (const Error& error) {
  throw bad_settings("source.url: {}", error.what());
}

Overwrite overwrite_of(const PublisherSettings& publisher) {
  return {publisher.overwrite,
          "set " + publisher.key + ".overwrite to true; or put {time} in the file's name"};
}

void check_output_files(const Settings& settings) {
  for (const PublisherSettings& publisher : settings.publishers) {
    if (!publisher.url.is_file()) continue;
    try {
      std::error_code missing;
      if (std::filesystem::equivalent(publisher.url.path, settings.source.url.path, missing)) {
        throw bad_settings("{} is the source's own file", publisher.url.path);
      }
      check_can_create(expand_time(publisher.url.path), overwrite_of(publisher));
    } catch (const Error& error) {
      throw bad_settings("{}.url: {}", publisher.key, error.what());
    }
  }
}

void check_files(const Settings& settings) {
  open_source_file(settings);
  check_output_files(settings);
}

}  // namespace spectrad
