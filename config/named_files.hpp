// Opens and checks the files that the settings name. Each Error from here names the key.
#pragma once

#include <memory>

#include "common/io/frame_feed.hpp"
#include "config/settings.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {

/// Returns null unless the source is a file.
std::unique_ptr<FrameFeed> open_source_file(const Settings& settings);

Overwrite overwrite_of(const PublisherSettings& publisher);

/// Throws the Error that opening the publishers' files would, but changes nothing.
void check_output_files(const Settings& settings);

/// Checks the source's file as well as the publishers'.
void check_files(const Settings& settings);

}  // namespace spectrad
