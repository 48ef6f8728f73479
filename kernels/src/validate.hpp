#pragma once

#include "flopgate/attention.hpp"
#include "problem.hpp"

namespace flopgate::attention::detail {

/// Turns arguments into a problem whose every access is in bounds, or throws std::invalid_argument.
Problem validate(const ForwardArgs& args);

}  // namespace flopgate::attention::detail
