#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "pipeline/origin.hpp"
#include "pipeline/stored_notes.hpp"
#include "system/interrupt.hpp"

namespace flopgate {
namespace {

void add_notes_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    std::string action;
    std::optional<std::string> remote;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command = *program.add_subcommand(
      "notes", "Fetch or push the records, merging them with others'; it builds nothing");
  command.footer("Exit status: 0 done, 2 an error.");
  command.add_option("action", arguments->action, "What to do")
      ->required()
      ->transform(CLI::IsMember({"fetch", "push"}, CLI::ignore_case));
  add_text_option(command, "remote", arguments->remote, "A remote's name or URL [origin]")
      ->type_name("REMOTE");

  command.callback([arguments, &status] {
    const Supervision supervision;
    const Git git = git_for_origin(find_repository(fs::current_path()));
    const std::string remote = arguments->remote.value_or("origin");
    if (arguments->action == "fetch") {
      print(fetch_records(git, remote, warn) ? "Fetched the notes.\n"
                                             : "The remote has no notes.\n");
    } else {
      print(push_records(git, remote, warn) ? "Pushed the notes.\n"
                                            : "There is nothing to push.\n");
    }
    status = kPassed;
  });
}

const Subcommand kNotesCommand("notes", add_notes_command);

}  // namespace
}  // namespace flopgate
