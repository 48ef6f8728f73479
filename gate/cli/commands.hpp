#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>

namespace flopgate {

enum ExitStatus { kPassed = 0, kFailed = 1, kCouldNotJudge = 2 };

/// Each subcommand's file defines one of these, which makes it part of the program.
class Subcommand {
 public:
  /// Adds the subcommand to the program. When it runs, it sets the exit status.
  using Add = void (*)(CLI::App& program, ExitStatus& status);

  Subcommand(const char* name, Add add) { all()[name] = add; }

  /// In the order of their names.
  static void add_all(CLI::App& program, ExitStatus& status) {
    for (const auto& [name, add] : all()) add(program, status);
  }

 private:
  static std::map<std::string, Add>& all() {
    static std::map<std::string, Add> subcommands;
    return subcommands;
  }
};

}  // namespace flopgate
