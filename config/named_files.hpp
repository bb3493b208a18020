// Opens and checks the files that the settings name. Each Error from here names the key.
#pragma once

#include <memory>

#include "config/settings.hpp"
#include "offline/files/file_feed.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {

/// How the source's file is to be read.
FileFeed::Options file_options_of(const Settings& settings);

/// Returns null unless the source is a file.
std::unique_ptr<FileFeed> open_source_file_quietly(const Settings& settings);

/// The same, and logs the file's warning, if it has one.
std::unique_ptr<FileFeed> open_source_file(const Settings& settings);

Overwrite overwrite_of(const PublisherSettings& publisher);

/// Throws the Error that opening the publishers' files would, but changes nothing. An optional file
/// only gets a warning.
void check_output_files(const Settings& settings);

/// Checks the source's file as well as the publishers'.
void check_files(const Settings& settings);

}  // namespace spectrad
