// The recordings that settings name. Each Error here names the key.
#pragma once

#include <memory>

#include "common/io/frame_feed.hpp"
#include "config/settings.hpp"
#include "offline/files/new_file.hpp"

namespace spectrad {

/// Null unless the source is a file.
std::unique_ptr<FrameFeed> open_source_file(const Settings& settings);

Overwrite overwrite_of(const PublisherSettings& publisher);

/// Throws what opening the publishers' files would, and changes nothing.
void check_output_files(const Settings& settings);

/// The same for the source's file too.
void check_files(const Settings& settings);

}  // namespace spectrad
