// The workflow files that `flopgate init` writes.
#include "forge/github/github.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kGateWorkflow =
    R"(# Judges every change with flopgate. Make the job "flopgate" a required check.
# Add no `paths:` filter: a required check that does not run stays pending.
name: flopgate

on:
  pull_request:
  merge_group:
  push:
    branches: [{branch}]

permissions:
  contents: read

concurrency:
  group: flopgate-${{ github.event.pull_request.number || github.sha }}-${{ github.event_name }}
  cancel-in-progress: true

jobs:
  flopgate:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
{prepare}      - uses: {action}

  # Keeps the figures of each commit in git notes, for `flopgate history`. The gate needs none.
  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    permissions:
      contents: write # for the notes
    steps:
{prepare}      - uses: {action}
        with:
          command: record
)";

constexpr std::string_view kForkWorkflow =
    R"(# A fork's run may not comment, so this one does it afterwards, once this file is on the default
# branch. It holds a token that can write: never check out or run a pull request's code here.
name: flopgate for forks

on:
  workflow_run:
    workflows: [flopgate]
    types: [completed]

permissions:
  actions: read # for the report
  contents: read
  pull-requests: write

concurrency:
  group: flopgate-fork-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      github.event.workflow_run.head_repository.id != github.event.repository.id
    runs-on: ubuntu-24.04
    steps:
{prepare}      - uses: {action}
        with:
          command: comment
)";

constexpr std::string_view kCheckoutStep = R"(      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          submodules: recursive
)";

// As a YAML string, and as a pattern that matches only this branch.
std::string branch_filter(std::string_view branch) {
  std::string filter = "'";
  for (const char c : branch) {
    if (c == '+' || c == '!' || c == ']') filter += '\\';
    if (c == '\'') filter += '\'';
    filter += c;
  }
  return filter + "'";
}

std::string packages_step(const Strings& packages) {
  std::string remark = "      # Install here whatever else your build needs.\n";
  if (packages.empty()) return remark;
  return fmt::format("{}      - run: sudo apt-get update && sudo apt-get install -y {}\n", remark,
                     join(packages, " "));
}

}  // namespace

std::vector<PipelineFile> workflow_files(const PipelineSettings& settings) {
  const std::string action =
      github().parse_action(settings.action.empty() ? kUnknownAction : settings.action);
  const std::string checkout(kCheckoutStep);
  const std::string fork_checkout =
      action.starts_with("./") ? "      # The default branch, for the Action itself.\n" + checkout
                               : "";
  return {
      {".github/workflows/flopgate.yml",
       expand_plain(kGateWorkflow, {{"{action}", action},
                                    {"{branch}", branch_filter(settings.default_branch)},
                                    {"{prepare}", checkout + packages_step(settings.packages)}})},
      {".github/workflows/flopgate-forks.yml",
       expand_plain(kForkWorkflow, {{"{action}", action}, {"{prepare}", fork_checkout}})}};
}

}  // namespace flopgate
