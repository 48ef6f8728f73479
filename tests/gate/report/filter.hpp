#pragma once

#include <string>

#include "support/catch.hpp"
#include "support/temporary_folder.hpp"
#include "system/process.hpp"

/// Whether the program is installed. If not, the test is marked as skipped.
inline bool can_run(const std::string& program) {
  if (flopgate::find_program(program, flopgate::current_environment())) return true;
  WARN("TEST SKIPPED: " << program << " is not installed");
  return false;
}

/// What a program prints, given a file that holds `text` as its last argument.
inline std::string filtered(flopgate::Strings arguments, const std::string& text) {
  const TemporaryFolder folder;
  flopgate::write_file(folder.path() / "input", text);
  arguments.push_back(folder.path() / "input");
  const flopgate::Finished finished = flopgate::run({arguments});
  INFO(finished.err);
  REQUIRE(finished.ok());
  return finished.out;
}
