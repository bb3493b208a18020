// The table of settings, section by section. Each source file has a section's rows, and beside them
// the rules between its keys.
#pragma once

#include "config/settings/file_defaults.hpp"
#include "config/settings/settings.hpp"
#include "pipeline/keys/key.hpp"
#include "pipeline/steps/step.hpp"

namespace spectrad::config {

/// The row of the whole document.
const Key& settings_table();

/// Returns the rows of each part of a key such as publish[0].url, as far as they exist. Each comes
/// with the key up to that part.
std::vector<std::pair<std::string, const Key*>> rows_along(const std::string& key);

// The pipeline's settings, which decide the results.

/// The rows of `frame`, `pipeline`, `scan`, `output`, `outputs` and `axis`.
std::vector<Key> pipeline_sections();
/// An array `file` of spectra gives what `frame` leaves out. With no `curves` the tuning is not
/// read.
void read_pipeline_sections(const Setting& root, const std::optional<NamedArray>& file,
                            const std::optional<KnownCurves>& curves, PipelineSettings& settings);

std::vector<Key> frame_keys();
FrameShape read_frame(const Setting& section, const std::optional<NamedArray>& file);
/// Says that a frame or a result of this size is over the limit.
std::string past_limit(const Extents& frame);

std::vector<Key> axis_keys();
Axis read_axis(const Setting& root, const Layout& layout);

/// Returns "output" or "outputs.NAME".
std::string key_of_output(const std::string& name);

// The daemon's settings.

/// The rows of all that comes after `publish`.
std::vector<Key> daemon_keys();
/// Reads those keys. The source and the publishers must have been read.
void read_daemon_keys(const Setting& root, Settings& settings);

std::vector<Key> datagram_keys();
/// Returns nothing for spectrad's own datagrams.
std::optional<StreamFormat> read_stream_format(const Setting& setting, const FrameShape& frame);

std::vector<Key> source_keys();
SourceSettings read_source(const Setting& section, const Layout& layout);

std::vector<Key> publisher_keys();
/// The layout and the source of `settings` must have been read.
std::vector<PublisherSettings> read_publishers(const Setting& list, const Settings& settings);

}  // namespace spectrad::config
