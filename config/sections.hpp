// The readers of each group of settings. All take the document's root.
#pragma once

#include "config/setting.hpp"
#include "config/settings.hpp"

namespace spectrad::config {

/// Reads `frame`, `pipeline.fft_size`, `output.bins` and `output.type`.
Layout read_layout(const Setting& root);

/// The steps in `pipeline`, `output.scale` and `output.range`.
Tuning read_tuning(const Setting& root, const Layout& layout);

/// Reads `source`.
SourceSettings read_source(const Setting& root, const FrameShape& frame);

/// Reads `publish`. The layout and the source of `settings` must have been read.
std::vector<PublisherSettings> read_publishers(const Setting& root, const Settings& settings);

/// Reads `http`, `http_hosts`, `control` and `allow`.
void read_access(const Setting& root, Settings& settings);

inline Seconds read_seconds(const Setting& setting, Seconds fallback) {
  return Seconds(setting.number(fallback.count(), 0, 1e6));
}

}  // namespace spectrad::config
