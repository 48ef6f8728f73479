#include "history/notes.hpp"
#include "commands/outputs.hpp"

namespace flopgate {
namespace {

ExitStatus share_notes(const std::string& action, const std::string& remote) {
  const Supervision supervision;
  const Git git = git_for_origin(find_repository(fs::current_path()));
  if (action == "fetch") {
    print(fetch_records(git, remote, warn) ? "Fetched the notes.\n" : "The remote has no notes.\n");
  } else {
    print(push_records(git, remote, warn) ? "Pushed the notes.\n" : "There is nothing to push.\n");
  }
  return kPassed;
}

const Subcommand kNotes("notes",
                        "Fetch or push the records, merging them with others'; it builds nothing",
                        [](CLI::App& command) {
                          const auto action = std::make_shared<std::string>();
                          const auto remote = std::make_shared<std::optional<std::string>>();
                          command.footer("Exit status: 0 done, 2 an error.");
                          command.add_option("action", *action, "What to do")
                              ->required()
                              ->transform(CLI::IsMember({"fetch", "push"}, CLI::ignore_case));
                          add_text_option(command, "remote", "REMOTE", *remote,
                                          "A remote's name or URL [origin]");
                          return [action, remote] {
                            return share_notes(*action, remote->value_or("origin"));
                          };
                        });

}  // namespace

}  // namespace flopgate
