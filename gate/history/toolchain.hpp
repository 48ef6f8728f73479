#pragma once

#include "harness/harness.hpp"

namespace flopgate {

/// As the programs themselves say, or else as the environment's C++ compiler does.
Strings compilers_of(const std::vector<const Program*>& programs);

/// A toolchain without its versions: "gcc" for "GCC: (Debian 12.2.0-14) 12.2.0".
std::string family_of_toolchain(const Strings& toolchain);

}  // namespace flopgate
