#include "setup/usage.hpp"

#include <fmt/format.h>

#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr const char* kManOpening = R"(.SH NAME
flopgate \- a regression gate for FLOPs and performance
.SH SYNOPSIS
\fBflopgate\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
flopgate builds a change and its base, times their benchmark programs side by side,
recomputes their FLOPs, and passes or fails the change.
In a git repository with a CMake project, start with \fBflopgate init\fR.
.PP
Every command takes \fB\-\-help\fR.
Defaults stand in brackets.
)";

constexpr const char* kManClosing = R"(.SH EXIT STATUS
.TP
.B 0
It passed, or did what was asked.
.TP
.B 1
The gate failed.
.TP
.B 2
It could not judge: bad input, a failed build, a crash, or nothing compared.
.SH ENVIRONMENT
.TP
.B XDG_CACHE_HOME
Commits are built in \fIflopgate\fR below it; by default in \fI~/.cache/flopgate\fR.
.TP
.B FLOPGATE_CACHE_SIZE
How much of that folder is kept between checks.
.TP
.B NO_COLOR
Turns colours off.
.SH FILES
.TP
.I flopgate.toml
What to build, run and allow; at the root of the repository.
.TP
.I baselines/
What \fBflopgate accept\fR has stored; it is committed.
.SH SEE ALSO
The full manual is in \fIshare/doc/flopgate/docs\fR, below the folder in which flopgate is
installed.
)";

// \& keeps a leading dot or quote from starting a request.
std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "\n", " ");
}

std::string man_term(const ArgumentUsage& argument) {
  Strings parts;
  if (!argument.flag.empty()) parts.push_back("\\fB" + roff(argument.flag) + "\\fR");
  if (!argument.value.empty()) parts.push_back("\\fI" + roff(argument.value) + "\\fR");
  return join(parts, " ") + (argument.is_list ? "..." : "");
}

std::string man_synopsis(const CommandUsage& command) {
  std::string text = "\\fB" + roff(command.words) + "\\fR";
  bool has_optional = false;
  for (const ArgumentUsage& option : command.options) {
    if (option.is_required) text += " " + man_term(option);
    has_optional = has_optional || !option.is_required;
  }
  if (has_optional) text += " [\\fIOPTIONS\\fR]";
  for (const ArgumentUsage& positional : command.positionals) {
    text += positional.is_required ? " " + man_term(positional) : " [" + man_term(positional) + "]";
  }
  return command.subcommands.empty() ? text : text + " \\fICOMMAND\\fR";
}

std::string man_arguments(const CommandUsage& command) {
  std::string text;
  for (const auto* arguments : {&command.positionals, &command.options}) {
    for (const ArgumentUsage& argument : *arguments) {
      text += fmt::format(".TP\n{}\n{}\n", man_term(argument), roff(argument.help));
    }
  }
  return text;
}

// A shell command that prints the branches and tags.
constexpr const char* kListRevisions =
    "git for-each-ref '--format=%(refname:short)' refs/heads refs/remotes refs/tags 2>/dev/null";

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

constexpr const char* kZshScript = R"script(#compdef flopgate
_flopgate_revisions() {
  local -a revisions=(${(f)"$({revisions})"})
  compadd -a revisions
}
{functions}
_flopgate_run "$@"
)script";

constexpr const char* kZshDispatch = R"script(  case $state in
    command)
      local -a subcommands=({subcommands})
      _describe command subcommands
      ;;
    rest) (( $+functions[{function}_$line[1]] )) && {function}_$line[1] ;;
  esac
)script";

std::string zsh_function_of(const CommandUsage& command) {
  return "_flopgate_run" + replace_all(command.words.substr(sizeof("flopgate") - 1), " ", "_");
}

std::string zsh_value(const ArgumentUsage& argument) {
  std::string action = " ";
  if (argument.takes_file()) action = "_files";
  if (argument.takes_revision()) action = "_flopgate_revisions";
  if (!argument.choices().empty()) action = "(" + join(argument.choices(), " ") + ")";
  return ":" + replace_all(argument.value, ":", "\\:") + ":" + action;
}

std::string zsh_option(const ArgumentUsage& option) {
  const std::string help = replace_all(replace_all(option.help, "\\", "\\\\"), "]", "\\]");
  const bool has_value = !option.value.empty();
  return fmt::format("{}{}{}[{}]{}", option.is_list ? "*" : "", option.flag, has_value ? "=" : "",
                     help, has_value ? zsh_value(option) : "");
}

std::string zsh_function(const CommandUsage& command) {
  Strings specifications = {"--help[Print the options]"};
  for (const ArgumentUsage& option : command.options) specifications.push_back(zsh_option(option));
  for (const ArgumentUsage& positional : command.positionals) {
    specifications.push_back((positional.is_list ? "*" : "") + zsh_value(positional));
  }
  Strings subcommands;
  for (const auto& [name, help] : command.subcommands) {
    subcommands.push_back(shell_word(fmt::format("{}:{}", name, help)));
  }
  std::string dispatch;
  if (!subcommands.empty()) {
    specifications.insert(specifications.end(), {"1: :->command", "*:: :->rest"});
    dispatch = expand_plain(kZshDispatch, {{"{subcommands}", join(subcommands, " ")},
                                           {"{function}", zsh_function_of(command)}});
  }
  for (std::string& specification : specifications) specification = shell_word(specification);
  return fmt::format(
      "\n{}() {{\n  local context state state_descr line\n  local -A opt_args\n"
      "  _arguments : \\\n    {}\n{}}}\n",
      zsh_function_of(command), join(specifications, " \\\n    "), dispatch);
}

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

std::string render_man_page(const ProgramUsage& usage, const std::string& version) {
  std::string page = fmt::format(".TH FLOPGATE 1 \"\" \"{}\"\n.nh\n.ad l\n{}{}.SH COMMANDS\n",
                                 version, kManOpening, man_arguments(usage.front()));
  for (auto command = usage.begin() + 1; command != usage.end(); ++command) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}.\n{}", roff(command->words), man_synopsis(*command),
                        roff(command->help), man_arguments(*command));
  }
  return page + kManClosing;
}

std::string render_bash_completion(const ProgramUsage& usage) {
  Strings commands;
  std::string cases;
  for (const CommandUsage& command : usage) {
    if (&command != &usage.front()) commands.push_back(shell_word(command.words));
    cases += bash_cases(command);
  }
  return expand_plain(kBashScript, {{"{commands}", join(commands, " | ")}, {"{cases}", cases}});
}

std::string render_zsh_completion(const ProgramUsage& usage) {
  std::string functions;
  for (const CommandUsage& command : usage) functions += zsh_function(command);
  return expand_plain(kZshScript, {{"{revisions}", kListRevisions}, {"{functions}", functions}});
}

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
