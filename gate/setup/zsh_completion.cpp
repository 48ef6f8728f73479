#include <fmt/format.h>

#include "setup/usage.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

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

}  // namespace

std::string render_zsh_completion(const ProgramUsage& usage) {
  std::string functions;
  for (const CommandUsage& command : usage) functions += zsh_function(command);
  return expand_plain(kZshScript, {{"{revisions}", kListRevisions}, {"{functions}", functions}});
}

}  // namespace flopgate
