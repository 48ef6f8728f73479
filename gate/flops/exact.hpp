// The exact number types. They are slow to compile, so other folders use Count instead.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include "flops/count.hpp"

namespace flopgate {

// Expression templates are off: they would leave `auto` variables dangling.
using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;
using Rational = boost::multiprecision::number<boost::multiprecision::cpp_rational_backend,
                                               boost::multiprecision::et_off>;

/// The exact value of "12", "-2.5" or "1e9"; nothing for any other text.
std::optional<Rational> parse_decimal(std::string_view text);

/// The greatest integer that is not above `value`.
Integer floor_of(const Rational& value);

Integer integer_of(const Count& count);

/// `value` must not be negative.
Count count_of(const Integer& value);

}  // namespace flopgate
