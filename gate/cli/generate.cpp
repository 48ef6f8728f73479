#include "cli/generate.hpp"

#include "setup/usage.hpp"
#include "text/error.hpp"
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

}  // namespace

std::string generate(const CLI::App& program, const std::string& kind) {
  ProgramUsage usage;
  add_usage(program, program.get_name(), usage);
  if (kind == "man") return render_man_page(usage, "flopgate " FLOPGATE_VERSION);
  if (kind == "bash") return render_bash_completion(usage);
  if (kind == "zsh") return render_zsh_completion(usage);
  if (kind == "fish") return render_fish_completion(usage);
  throw Error("--generate: '{}' is none of man, bash, zsh, fish", kind);
}

}  // namespace flopgate
