#pragma once

#include <future>

#include "config/named_files.hpp"

namespace spectrad {

/// The source's file as a reconfiguration needs it. Both are null if the source is no file.
struct SourceFiles {
  std::unique_ptr<FileFeed> next;
  /// For the old settings, should the new ones fail. Only then does an Error in it matter.
  std::future<std::unique_ptr<FileFeed>> fallback;
};

/// It may block, so it is not for the main thread. Throws an Error if the file cannot serve `next`.
SourceFiles open_source_files(const Settings& old, const Settings& next);

}  // namespace spectrad
