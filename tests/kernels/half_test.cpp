#include "flopgate/half.hpp"

#include <cmath>
#include <limits>

#include "support/catch.hpp"

namespace flopgate::attention::test {
namespace {

/// The value of a positive number's bits, by the format's definition.
double defined_value(int bits, int fraction_bits, int bias) {
  const int exponent = bits >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const int leading = exponent == 0 ? 0 : 1 << fraction_bits;
  return std::ldexp(leading + fraction, std::max(exponent, 1) - bias - fraction_bits);
}

/// Counts the finite numbers that do not convert as defined, or next to which rounding is wrong.
template <typename Half>
int wrong_conversions(Half (*narrow)(float), int fraction_bits, int bias) {
  const int infinity = (2 * bias + 1) << fraction_bits;
  int wrong = 0;
  for (int bits = 0; bits < infinity; ++bits) {
    const double value = defined_value(bits, fraction_bits, bias);
    const auto tie = static_cast<float>((value + defined_value(bits + 1, fraction_bits, bias)) / 2);
    const bool right = to_float(Half{static_cast<std::uint16_t>(bits)}) == value &&
                       to_float(Half{static_cast<std::uint16_t>(bits | 0x8000)}) == -value &&
                       narrow(static_cast<float>(-value)).bits == (bits | 0x8000) &&
                       narrow(std::nextafter(tie, 0.0F)).bits == bits &&
                       narrow(tie).bits == bits + bits % 2 &&
                       narrow(std::nextafter(tie, 2 * tie)).bits == bits + 1;
    wrong += right ? 0 : 1;
  }
  return wrong;
}

}  // namespace

TEST_CASE("every finite half converts as defined, and floats round to the nearest") {
  CHECK(wrong_conversions(to_bf16, 7, 127) == 0);
  CHECK(wrong_conversions(to_fp16, 10, 15) == 0);
}

TEST_CASE("infinities and NaN survive the half types") {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  CHECK(to_float(to_bf16(-kInfinity)) == -kInfinity);
  CHECK(to_float(to_fp16(-kInfinity)) == -kInfinity);
  CHECK(to_float(to_fp16(1e9F)) == kInfinity);
  for (const std::uint32_t nan : {0x7F800001U, 0x7FC00000U, 0xFFFFFFFFU}) {
    CHECK(std::isnan(to_float(to_bf16(std::bit_cast<float>(nan)))));
    CHECK(std::isnan(to_float(to_fp16(std::bit_cast<float>(nan)))));
  }
}

}  // namespace flopgate::attention::test
