#include "cli/options.hpp"

namespace flopgate {

void add_base_option(CLI::App& command, Scope& scope) {
  add_text_option(command, "--base", scope.revisions.base,
                  "The commit to compare with [the merge base with the default branch]")
      ->type_name("REV");
}

void add_head_option(CLI::App& command, Scope& scope) {
  add_text_option(command, "--head", scope.revisions.head, "The commit to run [the working tree]")
      ->type_name("REV");
}

void add_selection_options(CLI::App& command, Scope& scope) {
  command.add_option("--suite", scope.suites, "Only these suites; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--filter", scope.filters, "Only these benchmarks; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
}

}  // namespace flopgate
