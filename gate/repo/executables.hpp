#pragma once

#include <map>
#include <string>

#include "repo/workspace.hpp"

namespace flopgate {

/// What a build left for a suite. A name is a path below the build folder or the checkout.
struct Executables {
  std::map<std::string, fs::path> found;
  Strings missing;  ///< The patterns that match no program, as names.
};

Executables find_executables(const Workspace& workspace, const Suite& suite);

}  // namespace flopgate
