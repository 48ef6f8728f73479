#pragma once

#include "harness/harness.hpp"

namespace flopgate {

/// Makes any Python that the program starts take the project's modules from its own side's
/// checkout, wherever they are installed.
void import_own_checkout(Program& program);

/// The same for any command with this environment. `folder` gets the modules that do it.
void import_own_checkout(Environment& environment, const Workspace& workspace,
                         const fs::path& folder);

}  // namespace flopgate
