// What the values of a frame are.
#pragma once

#include <cstdint>

namespace spectrad {

/// What a frame's payload holds. `spectra` is whatever the daemon's `frame.format` says, and `c64`
/// is std::complex<float>.
enum class ValueType : std::uint8_t { spectra = 0, u8 = 1, u16 = 2, f32 = 3, c64 = 4 };

/// What a result says of each bin, as an output's `value` names it. Angles are in radians.
enum class ValueKind : std::uint8_t { magnitude = 0, complex = 1, phase = 2, doppler = 3 };

enum class Scale : std::uint8_t { linear = 0, db = 1 };

}  // namespace spectrad
