#pragma once

#include <string>

#include "os/process.hpp"
#include "support/programs.hpp"
#include "support/temporary_folder.hpp"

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
