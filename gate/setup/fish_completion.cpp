#include <fmt/format.h>

#include "setup/usage.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr const char* kFishScript = R"script(# Completion of flopgate for fish.
function __flopgate_in
    set -l found flopgate
    for word in (commandline -opc)[2..-1]
        contains -- "$found $word" {commands}; and set found "$found $word"
    end
    test "$found" = "$argv"
end

function __flopgate_revisions
    {revisions}
end

complete -c flopgate -f
complete -c flopgate -l help -d 'Print the options'
)script";

std::string fish_word(std::string_view text) {
  return "'" + replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'") + "'";
}

std::string fish_value(const ArgumentUsage& argument) {
  if (argument.takes_file()) return " -F";
  if (argument.takes_revision()) return " -f -a '(__flopgate_revisions)'";
  return argument.choices().empty() ? " -f" : " -f -a " + fish_word(join(argument.choices(), " "));
}

}  // namespace

std::string render_fish_completion(const ProgramUsage& usage) {
  Strings commands;
  std::string lines;
  for (const CommandUsage& command : usage) {
    commands.push_back(fish_word(command.words));
    const std::string start =
        fmt::format("complete -c flopgate -n '__flopgate_in {}'", command.words);
    for (const auto& [name, help] : command.subcommands) {
      lines += fmt::format("{} -a {} -d {}\n", start, name, fish_word(help));
    }
    for (const ArgumentUsage& option : command.options) {
      lines += fmt::format("{} -l {}{} -d {}\n", start, option.flag.substr(2),
                           option.value.empty() ? "" : " -r" + fish_value(option),
                           fish_word(option.help));
    }
    if (!command.positionals.empty()) lines += start + fish_value(command.positionals[0]) + "\n";
  }
  return expand_plain(kFishScript,
                      {{"{commands}", join(commands, " ")}, {"{revisions}", kListRevisions}}) +
         lines;
}

}  // namespace flopgate
