#pragma once

#include <string>

#include "verdict/bisection.hpp"

namespace flopgate {

/// It leaves the errors to the caller.
std::string bisection_terminal(const Bisection& bisection);

std::string bisection_json(const Bisection& bisection);

}  // namespace flopgate
