// The subcommands. Each adds itself to the program and, when it runs, sets the exit status.
#pragma once

#include <CLI/CLI.hpp>

namespace flopgate {

enum ExitStatus { kPassed = 0, kFailed = 1, kCouldNotJudge = 2 };

void add_check_command(CLI::App& program, ExitStatus& status);
void add_accept_command(CLI::App& program, ExitStatus& status);
void add_calibrate_command(CLI::App& program, ExitStatus& status);
void add_compare_command(CLI::App& program, ExitStatus& status);
void add_flops_command(CLI::App& program, ExitStatus& status);

}  // namespace flopgate
