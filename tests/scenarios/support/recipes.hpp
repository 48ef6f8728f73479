#pragma once

#include "scenarios/support/project.hpp"

/// The block of TOML in docs/harnesses.md whose suite has this name.
inline std::string recipe(const std::string& suite) {
  const std::string page = flopgate::read_file(SOURCE_TREE "/docs/harnesses.md");
  const std::size_t start = page.find("[[suite]]\nname = \"" + suite + "\"");
  REQUIRE(start != std::string::npos);
  return page.substr(start, page.find("```", start) - start);
}

/// Writes a shell script that can be run.
inline void write_script(const Project& project, const std::string& path, const std::string& text) {
  project.write(path, "#!/bin/sh\n" + text + "\n");
  fs::permissions(project.root / path, fs::perms::owner_all);
}

inline void start_with(const Project& project, const std::string& config) {
  project.write("flopgate.toml", config);
  project.commit();
  project.shell("git checkout -q -b change");
}

/// For a change of ten times or more, in a harness that is slow to start.
inline const std::string kFewPairs =
    "[time]\ntolerance = '100%'\nfalse_alarm_rate = '5%'\n"
    "[[rule]]\nmatch = '*'\nmethod = 'alternating'\n";

/// Makes `python3` one that has pytest: the system's, where another comes first on the PATH.
inline bool finds_pytest(Project& project) {
  for (const char* folder : {"", "/usr/bin:"}) {
    project.environment["PATH"].insert(0, folder);
    if (flopgate::run({{"python3", "-c", "import pytest"}, ".", project.environment}).ok())
      return true;
  }
  WARN("TEST SKIPPED: pytest is not installed");
  return false;
}
