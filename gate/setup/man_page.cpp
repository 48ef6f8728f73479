#include <fmt/format.h>

#include "setup/usage.hpp"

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

}  // namespace flopgate
