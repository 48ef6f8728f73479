#pragma once

#include "os/environment.hpp"
#include "support/catch.hpp"

/// Whether a program is on the PATH. If not, it says that the test is skipped.
inline bool can_run(const std::string& program) {
  if (flopgate::find_program(program, flopgate::current_environment())) return true;
  WARN("TEST SKIPPED: " << program << " is not installed");
  return false;
}
