// The size of a stack's pixels, in the form in which ImageJ reads it.
#pragma once

#include <string>

#include "offline/files/recording/side_files.hpp"

namespace spectrad {

struct PageScale {
  /// TIFF's resolutions, in pixels for one unit.
  double across = 1;
  double down = 1;
  /// TIFF's description, with the units, the origin and the pages' spacing. It is empty if the
  /// settings' `axis` says nothing about these pages.
  std::string description{};
};

PageScale page_scale_of(const RecordingLayout& layout);

}  // namespace spectrad
