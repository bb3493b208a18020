// The readers of the steps that take a curve.
#pragma once

#include "config/setting.hpp"
#include "pipeline/tables.hpp"

namespace spectrad::config {

void read_background(const Setting& setting, int samples, Tuning& tuning);
void read_resample(const Setting& setting, int samples, Tuning& tuning);
Curve read_window(const Setting& setting, int samples);
/// Empty for none.
Curve read_dispersion(const Setting& setting, int samples);

}  // namespace spectrad::config
