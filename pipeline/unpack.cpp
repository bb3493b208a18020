#include "pipeline/unpack.hpp"

#include <cstring>

namespace spectrad {
namespace {

/// Turns a stored integer into its value. `Real` holds every value exactly.
template <class Real>
class IntegerValue {
 public:
  explicit IntegerValue(const Unpacking& unpacking)
      : shift_(unpacking.shift), mask_(~0U >> (32 - unpacking.code_bits)) {
    const FormatTraits::Number number = traits_of(unpacking.format).number;
    if (number == FormatTraits::kSigned) sign_ = mask_ / 2 + 1;
    zero_ =
        number == FormatTraits::kCentred ? static_cast<Real>(mask_) / 2 : static_cast<Real>(sign_);
  }

  /// Flipping the sign bit makes a signed code an unsigned one whose zero is at that bit.
  float operator()(std::uint32_t word) const {
    using Code = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
    const auto code = static_cast<Code>((word >> shift_ & mask_) ^ sign_);
    return static_cast<float>(static_cast<Real>(code) - zero_);
  }

 private:
  int shift_;
  std::uint32_t mask_;
  std::uint32_t sign_ = 0;
  Real zero_;
};

template <class Real, class Bits>
float float_value(Bits word) {
  Real value = 0;
  std::memcpy(&value, &word, sizeof value);
  return static_cast<float>(value);
}

/// Fills `values` with what `read` gives for each one's place among the line's stored values.
template <class Read>
void gather(const Unpacking& unpacking, Read read, float* values) {
  const int count = unpacking.values;
  const int group = unpacking.is_iq ? traits_of(unpacking.format).group : 1;
  if (unpacking.is_one_run() && group == 1) {  // This loop vectorises.
    const int first = unpacking.source_of(0);
    for (int i = 0; i < count; ++i) values[i] = read(first + i);
  } else {
    for (int i = 0; i < count; ++i) values[i] = read(grouped_index(unpacking.source_of(i), group));
  }
}

template <class Bits, class Value>
void unpack_words(const Unpacking& unpacking, const std::byte* samples, Value value,
                  float* values) {
  const auto* const words = reinterpret_cast<const Unaligned<Bits>*>(samples);
  if (traits_of(unpacking.format).big_endian) {
    return gather(
        unpacking, [=](int i) { return value(byte_swapped<Bits>(words[i])); }, values);
  }
  gather(
      unpacking, [=](int i) { return value(Bits{words[i]}); }, values);
}

template <SampleFormat kFormat>
void unpack_packed(const Unpacking& unpacking, const std::byte* samples, float* values) {
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(samples);
  const IntegerValue<float> value(unpacking);
  gather(
      unpacking, [=](int i) { return value(code_at<kFormat>(bytes, i)); }, values);
}

}  // namespace

void unpack_line(const Unpacking& unpacking, const std::byte* line, float* values) {
  using F = SampleFormat;
  const std::byte* const samples = line + unpacking.line_header;
  const FormatTraits traits = traits_of(unpacking.format);
  const auto as = [&](auto word, auto value) {
    unpack_words<decltype(word)>(unpacking, samples, value, values);
  };
  switch (traits.bits) {
    case 8: return as(std::uint8_t{}, IntegerValue<float>(unpacking));
    case 10: return unpack_packed<F::mono10p>(unpacking, samples, values);
    case 12:
      if (unpacking.format == F::mono12p)
        return unpack_packed<F::mono12p>(unpacking, samples, values);
      return unpack_packed<F::mono12packed>(unpacking, samples, values);
    case 16: return as(std::uint16_t{}, IntegerValue<float>(unpacking));
    case 32:
      if (traits.number != FormatTraits::kFloat)
        return as(std::uint32_t{}, IntegerValue<double>(unpacking));
      return as(std::uint32_t{}, [](std::uint32_t word) { return float_value<float>(word); });
    default:
      return as(std::uint64_t{}, [](std::uint64_t word) { return float_value<double>(word); });
  }
}

}  // namespace spectrad
