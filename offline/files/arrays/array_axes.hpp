// What each axis of an array means.
#pragma once

#include <optional>

#include "common/base/names.hpp"
#include "offline/files/arrays/array_file.hpp"

namespace spectrad {

/// In the order of a frame's bytes, where the channels' lines take turns.
enum class AxisRole { frames, lines, channels, samples, iq };

inline constexpr Names<AxisRole, 5> kAxisRoles{{{"frames", AxisRole::frames},
                                                {"lines", AxisRole::lines},
                                                {"channels", AxisRole::channels},
                                                {"samples", AxisRole::samples},
                                                {"iq", AxisRole::iq}}};

/// What the settings say of an array of spectra.
struct ArrayChoice {
  std::string dataset{};               ///< Empty for the file's only array.
  std::vector<AxisRole> axes{};        ///< In the file's own order. Empty is `auto`.
  std::string key_prefix = "source.";  ///< What the user types before `dataset` and `axes`.
};

struct NamedAxis {
  std::size_t index;  ///< In ArrayInfo::shape.
  std::uint64_t length;
  AxisRole role;
};

/// Axes with a known role. Any that are left out have one item.
struct NamedAxes {
  /// Returns those that the settings or the kind of file name, if any. Under a format that
  /// `is_complex`, a stream's two channels are I and Q. Throws an Error if the words do not fit.
  static NamedAxes of(const ArrayInfo& info, const ArrayChoice& choice, bool is_complex);

  /// Multiplies the lengths of the axes with this role, if there are any.
  std::optional<std::uint64_t> length_of(AxisRole role) const;

  /// Whether each channel's whole line is stored in turn.
  bool has_lines_of_channels(const ArrayInfo& info) const;

  std::vector<NamedAxis> list;  ///< In the order of conventional_order().
};

/// The indices of the axes from frames to samples, as the kind of file has them by custom.
std::vector<std::size_t> conventional_order(const ArrayInfo& info);

}  // namespace spectrad
