// The workflow that `flopgate init` writes. It does without the Action, because the artifact
// actions from version 4 on refuse every server but GitHub's.
#include "forge/gitea/gitea.hpp"
#include "forge/pipeline.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kGiteaWorkflow =
    R"(# Judges every change with flopgate. Make the job "flopgate" a required check.
name: flopgate

on:
  pull_request:
  push:
    branches: [{branch}]

jobs:
  flopgate:
{prepare}      - name: Mark the last comment as outdated
        if: github.event_name == 'pull_request'
        continue-on-error: true
        run: flopgate comment --outdated
{token}{fetch}      - name: Check
        # The runner may give every step a token, and this one runs the pull request's code.
        run: >-
          exec env -u GITHUB_TOKEN -u GITEA_TOKEN -u FORGEJO_TOKEN flopgate check
          --json flopgate-report/report.json --html flopgate-report/report.html
          --junit flopgate-report/report.xml --evidence flopgate-report/evidence.json
      - name: Comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        continue-on-error: true
        run: flopgate comment flopgate-report/report.json
{token}      - uses: actions/upload-artifact@a8a3f3ad30e3422c9c7b888a15615d19a852ae32 # v3.1.3
        if: ${{ !cancelled() }}
        continue-on-error: true
        with:
          name: flopgate
          path: flopgate-report

  # Keeps the figures of each commit in git notes, for `flopgate history`. The gate needs none.
  record:
    if: github.event_name == 'push'
    permissions:
      contents: write # for the notes
{prepare}{fetch}      - run: exec env -u GITHUB_TOKEN -u GITEA_TOKEN -u FORGEJO_TOKEN flopgate record
      - run: flopgate notes push
        if: ${{ !cancelled() }}
{token})";

constexpr std::string_view kGiteaFirstSteps = R"(    runs-on: {label}
    container: {image}
    defaults:
      run:
        shell: bash
    steps:
      # Install here whatever else your build needs. The actions below run on nodejs.
      - run: {install}
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
          submodules: recursive
      - name: Get flopgate
        run: |
          {get}
)";

}  // namespace

PipelineFile gitea_workflow(const PipelineSettings& settings, const ForgeWords& words,
                            const std::string& runner_label) {
  ProgramSource source = program_source(settings, words);
  source.commands.push_back(fmt::format(R"(echo "{}" >>"$GITHUB_PATH")", source.folder));
  Placeholders values = {
      {"{branch}", branch_filter(settings.default_branch)},
      {"{label}", runner_label},
      {"{image}", container_image(settings)},
      {"{install}", install_in_container(settings, {"nodejs"})},
      {"{get}", join(source.commands, "\n          ")},
      {"{token}", "        env:\n          " + words.token_variable + ": ${{ github.token }}\n"}};
  const std::string first_steps = expand_plain(kGiteaFirstSteps, values);
  values["{prepare}"] = first_steps;
  values["{fetch}"] = "      - run: flopgate fetch\n" + values.at("{token}");
  return {"." + words.name + "/workflows/flopgate.yml", expand_plain(kGiteaWorkflow, values)};
}

}  // namespace flopgate
