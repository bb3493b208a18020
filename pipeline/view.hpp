// Where a frame's lines, or a result's rows, lie in memory. A view owns nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/host_device.hpp"

namespace spectrad {

template <class Byte>
struct View {
  /// With 32 bits, a kernel finds a row in one instruction.
  static constexpr std::size_t kMaxPitch = UINT32_MAX;

  View() = default;
  SPECTRAD_HOST_DEVICE View(Byte* start, std::size_t row_pitch)
      : data(start), pitch(static_cast<std::uint32_t>(row_pitch)) {}

  template <class Value = Byte>
  SPECTRAD_HOST_DEVICE Value* row(int index) const {
    return reinterpret_cast<Value*>(data + std::size_t{pitch} * static_cast<unsigned>(index));
  }

  /// Leaves out the rows before `index`.
  SPECTRAD_HOST_DEVICE View from_row(int index) const { return {row(index), pitch}; }

  /// The same, for an `index` that is negative where there are rows before the view's first.
  SPECTRAD_HOST_DEVICE View moved_by(int index) const {
    return {data + std::int64_t{index} * pitch, pitch};
  }

  /// Leaves out the first `bytes` of each row.
  SPECTRAD_HOST_DEVICE View from_byte(std::size_t bytes) const { return {data + bytes, pitch}; }

  /// Whether every row starts at a multiple of `bytes`, a power of two, as loads and stores of that
  /// size require.
  SPECTRAD_HOST_DEVICE bool aligned_to(std::size_t bytes) const {
    return ((reinterpret_cast<std::uintptr_t>(data) | pitch) & (bytes - 1)) == 0;
  }

  Byte* data;
  std::uint32_t pitch;  ///< Bytes from the start of one row to the start of the next.
};

/// Input may have any alignment.
using InputView = View<const std::byte>;
/// Output is aligned at least to the size of one of its values.
using OutputView = View<std::byte>;

}  // namespace spectrad
