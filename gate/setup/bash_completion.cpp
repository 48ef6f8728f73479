#include <fmt/format.h>

#include "setup/usage.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

// Bash makes three words of --base=REV. Files are left to its own completion, which quotes them.
constexpr const char* kBashScript = R"script(# Completion of flopgate for bash.
_flopgate() {
  local current=$2 previous=$3 command=flopgate word words=
  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
      {commands}) command+=" $word" ;;
    esac
  done
  case "$command:$previous:$current" in
{cases}  esac
  COMPREPLY=()
  # Not through compgen -W, which would expand what a branch's name holds.
  while read -r word; do
    if [[ $word && $word == "$current"* ]]; then COMPREPLY+=("$(printf %q "$word")"); fi
  done <<<"${words// /$'\n'}"
}
complete -F _flopgate flopgate
)script";

std::string bash_action(const ArgumentUsage& argument) {
  if (argument.takes_file()) return "compopt -o default";
  if (argument.takes_revision()) return fmt::format("words=$({})", kListRevisions);
  return "words=" + shell_word(join(argument.choices(), " "));
}

std::string bash_cases(const CommandUsage& command) {
  std::string cases;
  const auto add = [&](const std::string& rest, const std::string& action) {
    cases += fmt::format("    '{}':{}) {} ;;\n", command.words, rest, action);
  };
  Strings flags = {"--help"};
  for (const ArgumentUsage& option : command.options) {
    flags.push_back(option.flag);
    if (!option.value.empty()) add(option.flag + ":*", bash_action(option));
  }
  const std::string offer_flags = "words=" + shell_word(join(flags, " "));
  Strings names;
  for (const auto& subcommand : command.subcommands) names.push_back(subcommand.name);
  if (!names.empty() || !command.positionals.empty()) add("*:-*", offer_flags);
  if (!names.empty()) {
    add("*", "words=" + shell_word(join(names, " ")));
  } else {
    add("*", command.positionals.empty() ? offer_flags : bash_action(command.positionals.front()));
  }
  return cases;
}

}  // namespace

std::string render_bash_completion(const ProgramUsage& usage) {
  Strings commands;
  std::string cases;
  for (const CommandUsage& command : usage) {
    if (&command != &usage.front()) commands.push_back(shell_word(command.words));
    cases += bash_cases(command);
  }
  return expand_plain(kBashScript, {{"{commands}", join(commands, " | ")}, {"{cases}", cases}});
}

}  // namespace flopgate
