// When an earlier build may be built upon.
#pragma once

#include <string>

#include "repo/checkout.hpp"

namespace flopgate {

/// Whether a build tool that tracks includes notices all of these changes: edits of sources and
/// headers, and anything done to documents and baselines. A new, deleted or other file may change
/// what a glob finds, which header wins, or what a script generates.
bool only_edits_sources(const Changes& changes);

/// Identifies the processor, and the compilers and other programs that these commands may use.
std::string toolchain_of(const Strings& commands, const Environment& environment);

/// What a build in `build_folder` depends on besides its sources, `toolchain` included.
std::string recipe_of(const Strings& commands, const Environment& environment,
                      const std::string& toolchain, const fs::path& build_folder);

/// Whether CMake made all of this build, and so knows which headers and flags each object depends
/// on.
bool tracks_dependencies(const fs::path& build_folder);

}  // namespace flopgate
