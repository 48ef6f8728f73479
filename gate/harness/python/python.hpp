#pragma once

#include "harness/harness.hpp"

namespace flopgate {

/// Makes any Python that the program starts take the project's modules from its own side's
/// checkout, wherever they are installed.
void import_own_checkout(Program& program);

}  // namespace flopgate
