#pragma once

#include "harness/harness.hpp"

namespace flopgate {

/// Makes any Python that the program starts take the project's modules from its own side's
/// checkout, wherever they are installed.
void import_own_checkout(Program& program);

/// The same for any command with this environment. `folder` gets the modules that do it.
void import_own_checkout(Environment& environment, const Workspace& workspace,
                         const fs::path& folder);

/// A script can keep a Python from doing so. These two tell of that, for a launch that is watched.
void ask_python_for_a_sign(Command& command, const Launch& launch);
std::string warning_of_python(const Launch& launch, const Usage& usage);

}  // namespace flopgate
