// Options that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>

#include "pipeline/scope.hpp"
#include "text/error.hpp"

namespace flopgate {

void add_base_option(CLI::App& command, Scope& scope);
void add_head_option(CLI::App& command, Scope& scope);

/// --suite and --filter.
void add_selection_options(CLI::App& command, Scope& scope);

/// An option whose text `parse` turns into a value; an Error from it is given the option's name.
template <typename Value, typename Parse>
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name,
                               std::optional<Value>& value, Parse parse, const std::string& help) {
  const auto read = [&value, parse, name](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, read, help);
}

/// An option that holds text, which must not be empty: an unset shell variable gives that.
template <typename Value>
CLI::Option* add_text_option(CLI::App& command, const std::string& name,
                             std::optional<Value>& value, const std::string& help) {
  const auto not_empty = [](const std::string& text) {
    if (trim(text).empty()) throw Error("it is empty");
    return text;
  };
  return add_parsed_option(command, name, value, not_empty, help);
}

}  // namespace flopgate
