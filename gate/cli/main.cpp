#include <fmt/format.h>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "cli/generate.hpp"
#include "cli/outputs.hpp"
#include "system/interrupt.hpp"
#include "system/progress.hpp"
#include "text/printable.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

ExitStatus complain(const std::string& message) {
  std::fprintf(stderr, "flopgate: error: %s\n", printable_lines(message).c_str());
  return kCouldNotJudge;
}

// CLI11 says only that a subcommand is required.
std::string explain(const CLI::App& program, const CLI::ParseError& error) {
  const CLI::App* command = &program;
  std::string typed = program.get_name();
  while (!command->get_subcommands().empty()) {
    command = command->get_subcommands().front();
    typed += " " + command->get_name();
  }
  const std::string help = "; see: " + typed + " --help";
  Strings names;
  for (const CLI::App* next : command->get_subcommands({})) names.push_back(next->get_name());
  if (names.empty()) return error.what() + help;
  const Strings words = command->remaining();
  if (words.empty()) return "name a command: " + join(names, ", ") + help;
  return "unknown command '" + words[0] + "'; the nearest is '" + nearest(words[0], names) + "'";
}

int run_program(int argc, char** argv) {
  CLI::App program("A regression gate for FLOPs and performance.", "flopgate");
  program.footer("Exit status: 0 pass, 1 the gate failed, 2 it could not judge.");
  program.set_version_flag("--version", "flopgate " FLOPGATE_VERSION, "Print the version");
  program.require_subcommand(1);
  ExitStatus status = kCouldNotJudge;
  Subcommand::add_all(program, status);
  // For the build, which installs what it prints; so it is no part of the interface.
  if (argc == 3 && argv[1] == std::string_view("--generate")) {
    print(generate(program, argv[2]));
    return kPassed;
  }
  name_step(fmt::format("running flopgate {}", argc > 1 ? argv[1] : ""));
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return program.exit(help);
  } catch (const CLI::ParseError& error) {
    return complain(explain(program, error));
  }
  return status;
}

}  // namespace
}  // namespace flopgate

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return flopgate::run_program(argc, argv);
  } catch (const std::exception& error) {
    return flopgate::complain(error.what());
  } catch (const flopgate::Interrupted& interrupted) {
    flopgate::die_by(interrupted);
  }
}
