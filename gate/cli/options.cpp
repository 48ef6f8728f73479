#include "cli/options.hpp"

namespace flopgate {

void add_scope_options(CLI::App& command, Scope& scope) {
  add_text_option(command, "--base", scope.revisions.base,
                  "The commit to compare with [the merge base with the default branch]")
      ->type_name("REV");
  command.add_option("--suite", scope.suites, "Only these suites; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--filter", scope.filters, "Only these benchmarks; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
}

}  // namespace flopgate
