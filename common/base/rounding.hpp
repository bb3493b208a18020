// Rounding up, for whole numbers that are not negative.
#pragma once

namespace spectrad {

/// How many groups of that size hold so many items.
template <class Count, class Size>
constexpr auto ceil_div(Count count, Size size) {
  return (count + size - 1) / size;
}

template <class Value, class Multiple>
constexpr auto round_up(Value value, Multiple multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace spectrad
