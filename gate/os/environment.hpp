#pragma once

#include <map>

#include "os/files.hpp"

namespace flopgate {

using Environment = std::map<std::string, std::string>;

/// This process's environment.
Environment current_environment();

/// One of this process's variables; an empty one counts as unset.
std::optional<std::string> environment_value(const std::string& name);

/// Whether a path is a regular file that may be executed.
bool is_program(const fs::path& path);

/// Finds a program as a shell would, on the PATH of `environment`.
std::optional<fs::path> find_program(const std::string& name, const Environment& environment);

}  // namespace flopgate
