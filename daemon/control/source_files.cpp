#include "daemon/control/source_files.hpp"

#include "common/base/errors.hpp"

namespace spectrad {

SourceFiles open_source_files(const Settings& old, const Settings& next) {
  if (old.source.url.is_file() && !old.source.loop) {
    throw bad_settings("source.url is a file that plays once, and it would lose its place");
  }
  std::packaged_task<std::unique_ptr<FileFeed>()> open_old(
      [&] { return open_source_file_quietly(old); });
  SourceFiles files{open_source_file(next), open_old.get_future()};
  open_old();
  return files;
}

}  // namespace spectrad
