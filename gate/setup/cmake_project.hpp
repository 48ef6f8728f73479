// A configured CMake project, as CMake's file API describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/files.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// Its paths are absolute.
struct CMakeTarget {
  std::string name;
  bool is_executable = false;
  fs::path folder;  ///< Of the CMakeLists.txt that defines it.
  fs::path artifact;
  std::vector<fs::path> sources;
  Strings link_arguments;
  Strings dependencies;  ///< By name.
};

struct CMakeVariable {
  std::string type;  ///< "BOOL", "PATH"...
  std::string value;
  std::string help;
};

struct CMakeProject {
  std::vector<CMakeTarget> targets;  ///< Those outside `all` too.
  std::map<std::string, CMakeVariable> cache;
  std::vector<fs::path> scripts;  ///< The files below the source folder that CMake read.
  std::string generator;
  bool is_multi_config = false;
};

/// Makes the next configuration of this build folder describe itself.
void request_description(const fs::path& build_folder);

/// Reads that description. Throws Error if there is none.
CMakeProject read_description(const fs::path& build_folder);

}  // namespace flopgate
