// The workflow files that `flopgate init` writes.
#include "embedded/action_files.hpp"
#include "forge/github/github.hpp"
#include "forge/pipeline.hpp"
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
{machine}    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
{prepare}      - uses: {action}

  # Keeps the figures of each commit in git notes, for `flopgate history`. The gate needs none.
  record:
    if: github.event_name == 'push'
{machine}    permissions:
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
      github.event.workflow_run.head_repository.id != github.event.repository.id
{machine}    steps:
{prepare}      - uses: {action}
        with:
          command: comment
)";

constexpr std::string_view kCheckoutStep =
    R"(      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          submodules: recursive
)";

constexpr std::string_view kPackagesRemark =
    "      # Install here whatever else your build needs.\n";

// A hosted runner has git and compilers already. A container needs git before the checkout.
std::string first_steps(const PipelineSettings& settings) {
  if (!settings.image.empty()) {
    return fmt::format("{}      - run: {}\n{}", kPackagesRemark,
                       install_in_container(settings, {"jq"}), kCheckoutStep);
  }
  Strings packages = settings.packages;
  if (settings.action.empty()) packages.emplace_back("ccache");  // a copy installs nothing
  std::string steps = fmt::format("{}{}", kCheckoutStep, kPackagesRemark);
  if (packages.empty()) return steps;
  return fmt::format("{}      - run: sudo apt-get update && sudo apt-get install -y {}\n", steps,
                     join(packages, " "));
}

std::string first_steps_for_forks(const PipelineSettings& settings, const std::string& action) {
  if (!action.starts_with("./")) return "";
  return "      # The default branch, for the Action itself.\n" +
         (settings.image.empty() ? std::string(kCheckoutStep)
                                 : replace_all(first_steps(settings), kPackagesRemark, ""));
}

}  // namespace

std::vector<PipelineFile> workflow_files(const PipelineSettings& settings) {
  const std::string& folder = github().words().copy_folder;
  const std::string action = settings.action.empty() ? "./" + folder : settings.action;
  std::string machine = fmt::format("    runs-on: ubuntu-24.04{}\n", settings.is_arm ? "-arm" : "");
  if (!settings.image.empty()) machine += fmt::format("    container: {}\n", settings.image);
  const auto fill = [&](std::string_view workflow, const std::string& steps) {
    return expand_plain(workflow, {{"{action}", action},
                                   {"{branch}", branch_filter(settings.default_branch)},
                                   {"{machine}", machine},
                                   {"{prepare}", steps}});
  };
  std::vector<PipelineFile> files = {
      {".github/workflows/flopgate.yml", fill(kGateWorkflow, first_steps(settings))},
      {".github/workflows/flopgate-forks.yml",
       fill(kForkWorkflow, first_steps_for_forks(settings, action))}};
  if (!settings.action.empty()) return files;
  // Each file is a form feed, its path and a line feed, and then its text.
  for (const std::string& file : split(kActionFiles + 1, '\f')) {
    const std::size_t end = file.find('\n');
    files.push_back({folder + "/" + file.substr(0, end), file.substr(end + 1)});
  }
  return files;
}

}  // namespace flopgate
