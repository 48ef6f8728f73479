// The command line as plain values, and the manual and completions that are made from it.
#pragma once

#include "text/strings.hpp"

namespace flopgate {

struct ArgumentUsage {
  std::string flag;   ///< "--base"; empty for a positional argument.
  std::string value;  ///< "REV" or "base|stored"; empty if it takes none.
  std::string help;
  bool is_required = false;
  bool is_list = false;

  bool takes_file() const { return value == "FILE"; }
  bool takes_revision() const { return value == "REV" || value == "RANGE"; }
  Strings choices() const { return contains(value, "|") ? split(value, '|') : Strings(); }
};

struct CommandUsage {
  struct Subcommand {
    std::string name;
    std::string help;
  };

  std::string words;  ///< "flopgate hook install"
  std::string help;
  std::vector<ArgumentUsage> options;
  std::vector<ArgumentUsage> positionals;
  std::vector<Subcommand> subcommands;
};

/// The program first, and each command before its subcommands.
using ProgramUsage = std::vector<CommandUsage>;

std::string render_man_page(const ProgramUsage& usage, const std::string& version);
std::string render_bash_completion(const ProgramUsage& usage);
std::string render_zsh_completion(const ProgramUsage& usage);
std::string render_fish_completion(const ProgramUsage& usage);

}  // namespace flopgate
