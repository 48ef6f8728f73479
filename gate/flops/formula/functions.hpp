// The functions that a formula may call.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "flops/exact.hpp"

namespace flopgate {

using Arguments = std::vector<Rational>;

/// Gives a result, or throws Error for arguments outside its domain.
using Function = Rational (*)(const Arguments&);

/// Finds a function by name. Throws Error if there is none, or if it takes more or fewer arguments.
Function find_function(std::string_view name, std::size_t argument_count);

/// `dividend / divisor`; throws Error for a divisor of zero.
Rational quotient(const Rational& dividend, const Rational& divisor);

/// `base ^ exponent`; throws Error for a fractional exponent, or a result past the limit of size.
Rational power(const Rational& base, const Rational& exponent);

/// Throws Error if a value needs more than 4,096 bits, which no real count does.
const Rational& within_size_limit(const Rational& value);

}  // namespace flopgate
