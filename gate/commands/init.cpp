#include "setup/init.hpp"
#include "commands/outputs.hpp"
#include "text/markup.hpp"

namespace flopgate {
namespace {

std::string what_init_did(const Initialised& done) {
  std::string text = done.proposal.empty() ? "" : done.proposal + "\n";
  if (!done.found.empty()) text += "found  " + join(done.found, ", ") + "\n";
  for (const std::string& path : done.written) text += "wrote  " + path + "\n";
  for (const std::string& path : done.kept) text += "kept   " + path + ", which was there\n";
  if (!done.notes.empty()) text += "\nTo look at\n";
  for (const std::string& note : done.notes) {
    text += "  - " + replace_all(note, "\n", "\n    ") + "\n";
  }
  return text.empty() ? text : std::string(trim(printable_lines(text))) + "\n";
}

std::string what_follows_init(const Initialised& done) {
  if (done.written.empty())
    return "\nThere was nothing to write. To judge a change: flopgate check\n";
  return "\nNext\n"
         "  1. Try it: flopgate check\n"
         "  2. Commit these files, and open a pull request.\n"
         "  3. " +
         done.require_the_check + "\n  4. To check before each push too: flopgate hook install\n";
}

const Subcommand kInit(
    "init", "Find a project's benchmarks; write flopgate.toml, baselines and workflows",
    [](CLI::App& command) {
      struct Arguments {
        std::optional<std::string> action;
        std::optional<std::string> forge;
        Strings cmake_arguments;
        std::optional<std::string> command;
        Strings build;
      };
      const auto arguments = std::make_shared<Arguments>();
      add_parsed_option(
          command, "--action", "OWNER/REPOSITORY@REF", arguments->action, parse_action,
          fmt::format("Where the pipeline gets flopgate [{}]",
                      *FLOPGATE_ACTION != 0 ? FLOPGATE_ACTION : "a copy of this program"));
      add_parsed_option(
          command, "--forge", "NAME", arguments->forge,
          [](const std::string& name) { return forge_named(name).words().name; },
          "Whose pipeline to write: " + forge_names() + " [by origin's address and the files]");
      CLI::Option* own = add_text_option(command, "--command", "COMMAND", arguments->command,
                                         "Run a program of your own, and propose how to read it");
      command.add_option("--build", arguments->build, "A command that builds it; may be repeated")
          ->type_name("COMMAND")
          ->allow_extra_args(false)
          ->needs(own);
      command
          .add_option(
              "cmake-arguments", arguments->cmake_arguments,
              "After --: what CMake, Meson or Bazel needs for the project, such as -DNAME=ON")
          ->type_name("ARGUMENT");

      return [arguments] {
        Initialised done;
        try {
          run_init({arguments->action.value_or(FLOPGATE_ACTION), arguments->cmake_arguments,
                    arguments->command, arguments->build, arguments->forge},
                   done);
        } catch (...) {
          print(inert_in_logs(what_init_did(done)));
          throw;
        }
        print(inert_in_logs(what_init_did(done) + what_follows_init(done)));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
