#include "history/notes.hpp"
#include "commands/outputs.hpp"

namespace flopgate {
namespace {

const Subcommand kNotes("notes",
                        "Fetch or push the records, merging them with others'; it builds nothing",
                        [](CLI::App& command) {
                          struct Arguments {
                            std::string action;
                            std::optional<std::string> remote;
                          };
                          const auto arguments = std::make_shared<Arguments>();

                          command.footer("Exit status: 0 done, 2 an error.");
                          command.add_option("action", arguments->action, "What to do")
                              ->required()
                              ->transform(CLI::IsMember({"fetch", "push"}, CLI::ignore_case));
                          add_text_option(command, "remote", "REMOTE", arguments->remote,
                                          "A remote's name or URL [origin]");

                          return [arguments] {
                            const Supervision supervision;
                            const Git git = git_for_origin(find_repository(fs::current_path()));
                            const std::string remote = arguments->remote.value_or("origin");
                            if (arguments->action == "fetch") {
                              print(fetch_records(git, remote, warn)
                                        ? "Fetched the notes.\n"
                                        : "The remote has no notes.\n");
                            } else {
                              print(push_records(git, remote, warn)
                                        ? "Pushed the notes.\n"
                                        : "There is nothing to push.\n");
                            }
                            return kPassed;
                          };
                        });

}  // namespace

}  // namespace flopgate
