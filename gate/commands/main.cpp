#include <nss.h>

#include <csignal>
#include <cstdio>

#include "commands/outputs.hpp"
#include "probes/trace/trace.hpp"
#include "setup/usage.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

ArgumentUsage usage_of(const CLI::Option& option) {
  ArgumentUsage argument{
      .flag = option.get_lnames().empty() ? "" : "--" + option.get_lnames().front(),
      .help = option.get_description(),
      .is_required = option.get_required(),
      .is_list = option.get_items_expected_max() > 1};
  if (option.get_items_expected_max() == 0) return argument;
  // CLI11 appends what it validates: "TEXT:{base,stored}".
  const std::string type = option.get_type_name();
  const auto choices = glob_rewrite("TEXT:{*}", "*", type);
  argument.value = choices ? replace_all(*choices, ",", "|") : type.substr(0, type.find(':'));
  return argument;
}

void add_usage(const CLI::App& app, const std::string& words, ProgramUsage& usage) {
  CommandUsage command{words, app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() || option->get_group().empty()) continue;
    (option->get_lnames().empty() ? command.positionals : command.options)
        .push_back(usage_of(*option));
  }
  const std::vector<const CLI::App*> subcommands = app.get_subcommands({});
  for (const CLI::App* sub : subcommands) {
    command.subcommands.push_back({sub->get_name(), sub->get_description()});
  }
  usage.push_back(std::move(command));
  for (const CLI::App* sub : subcommands) add_usage(*sub, words + " " + sub->get_name(), usage);
}

std::string generate(const CLI::App& program, const std::string& kind) {
  ProgramUsage usage;
  add_usage(program, program.get_name(), usage);
  if (kind == "man") return render_man_page(usage, "flopgate " FLOPGATE_VERSION);
  if (kind == "bash") return render_bash_completion(usage);
  if (kind == "zsh") return render_zsh_completion(usage);
  if (kind == "fish") return render_fish_completion(usage);
  throw Error("--generate: '{}' is none of man, bash, zsh, fish", kind);
}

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
  // The probes start it so; it is no part of the interface.
  if (argc > 3 && argv[1] == std::string_view(trace::kTraceFlag)) trace::run_tracer(argv + 2);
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
#ifdef FLOPGATE_STATIC
  // Only these are built in. Any other in nsswitch.conf is a library of another glibc, and crashes.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
#endif
  try {
    return flopgate::run_program(argc, argv);
  } catch (const std::exception& error) {
    return flopgate::complain(error.what());
  } catch (const flopgate::Interrupted& interrupted) {
    flopgate::die_by(interrupted);
  }
}
