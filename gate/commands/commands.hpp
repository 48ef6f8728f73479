// What the subcommands share: how one joins the program, and its common options.
#pragma once

#include <CLI/CLI.hpp>

#include "stages/stages.hpp"

namespace flopgate {

enum ExitStatus { kPassed = 0, kFailed = 1, kCouldNotJudge = 2 };

/// Each subcommand's file defines one of these, which makes it part of the program.
class Subcommand {
 public:
  /// Adds its options, and returns what runs once they are parsed.
  using Define = std::function<std::function<ExitStatus()>(CLI::App& command)>;

  Subcommand(const char* name, const char* help, Define define) {
    all()[name] = {help, std::move(define)};
  }

  /// In the order of their names.
  static void add_all(CLI::App& program, ExitStatus& status) {
    for (const auto& [name, entry] : all()) {
      CLI::App& command = *program.add_subcommand(name, entry.first);
      command.callback([run = entry.second(command), &status] { status = run(); });
    }
  }

 private:
  static std::map<std::string, std::pair<std::string, Define>>& all() {
    static std::map<std::string, std::pair<std::string, Define>> subcommands;
    return subcommands;
  }
};

/// An option whose text `parse` turns into a value; an Error from it is given the option's name.
template <typename Value, typename Parse>
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, const char* type,
                               std::optional<Value>& value, Parse parse, const std::string& help) {
  const auto read = [&value, parse, name](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, read, help)->type_name(type);
}

/// An option that holds text, which must not be empty: an unset shell variable gives that.
template <typename Value>
CLI::Option* add_text_option(CLI::App& command, const std::string& name, const char* type,
                             std::optional<Value>& value, const std::string& help) {
  const auto not_empty = [](const std::string& text) {
    if (trim(text).empty()) throw Error("it is empty");
    return text;
  };
  return add_parsed_option(command, name, type, value, not_empty, help);
}

inline void add_base_option(CLI::App& command, Scope& scope) {
  add_text_option(command, "--base", "REV", scope.revisions.base,
                  "The commit to compare with [the merge base with the default branch]");
}

inline void add_head_option(CLI::App& command, Scope& scope) {
  add_text_option(command, "--head", "REV", scope.revisions.head,
                  "The commit to run [the working tree]");
}

/// --suite and --filter.
inline void add_selection_options(CLI::App& command, Selection& selection) {
  command.add_option("--suite", selection.suites, "Only these suites; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--filter", selection.filters, "Only these benchmarks; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
}

}  // namespace flopgate
