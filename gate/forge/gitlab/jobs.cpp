// The pipeline that `flopgate init` writes.
#include "forge/gitlab/gitlab.hpp"
#include "forge/pipeline.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kGitLabJobs =
    R"(# Judges every change with flopgate. The verdict needs no token. Under Settings > CI/CD > Variables,
# add a masked GITLAB_TOKEN for each of these environments, so that no other job gets it:
#   flopgate          to comment: scope api, role Reporter, not protected
#   flopgate-record   to keep history: scope write_repository, role Developer, protected

.flopgate:
  image: {image}
  variables:
    GIT_SUBMODULE_STRATEGY: recursive
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  before_script:
    # Install here whatever else your build needs.
    - {install}
    - mkdir -p flopgate-work && echo '*' >flopgate-work/.gitignore
    - {get}

flopgate-measure:
  extends: .flopgate
  needs: []
  # To share the benchmarks among four jobs, add `parallel: 4`.
  cache:
    key: flopgate
    paths: [flopgate-work/ccache]
    when: always
  script:
    - mkdir -p flopgate-work/ccache ~/.cache/flopgate
    - ln -sfn "$PWD/flopgate-work/ccache" ~/.cache/flopgate/ccache
    - flopgate fetch
    - unset GITLAB_TOKEN
    - shard=${CI_NODE_INDEX:-1}
    - >-
      flopgate check --shard "$shard/${CI_NODE_TOTAL:-1}"
      --json "flopgate-work/shards/$shard.json" --evidence "flopgate-work/evidence/$shard.json"
  artifacts:
    when: always
    paths: [flopgate-work/shards, flopgate-work/evidence]

# Joins the shards and comments. It runs none of the project's builds.
flopgate:
  extends: .flopgate
  needs: [flopgate-measure]
  when: always
  environment: {name: flopgate, action: prepare}
  script:
    - status=0
    - >-
      flopgate report flopgate-work/shards/*.json --json flopgate-work/report.json
      --html flopgate-work/report.html --junit flopgate-work/report.xml || status=$?
    - flopgate comment flopgate-work/report.json || echo "The verdict stands without a comment."
    - exit $status
  artifacts:
    when: always
    paths: [flopgate-work/report.json, flopgate-work/report.html]
    reports:
      junit: flopgate-work/report.xml

# Keeps the figures of each commit in git notes, for `flopgate history`. The gate needs none.
flopgate-record:
  extends: .flopgate
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: {name: flopgate-record, action: prepare}
  allow_failure: true
  script:
    - flopgate fetch
    - status=0
    - flopgate record || status=$?
    - flopgate notes push
    - exit $status
)";

constexpr const char* kGitLabRoot = R"(include:
  - local: .gitlab/flopgate.yml

# One pipeline for each push: the merge request's, where there is one.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always
)";

}  // namespace

std::vector<PipelineFile> gitlab_pipeline(const PipelineSettings& settings) {
  ProgramSource source = program_source(settings, gitlab().words());
  source.commands.push_back(fmt::format(R"(export PATH="{}:$PATH")", source.folder));
  const std::string jobs = ".gitlab/flopgate.yml";
  return {{jobs, expand_plain(kGitLabJobs, {{"{image}", container_image(settings)},
                                            {"{install}", install_in_container(settings)},
                                            {"{get}", join(source.commands, "\n    - ")}})},
          {.path = ".gitlab-ci.yml",
           .text = kGitLabRoot,
           .needed = jobs,
           .advice = std::string("add this to .gitlab-ci.yml; its jobs are of the stage test\n") +
                     kGitLabRoot}};
}

}  // namespace flopgate
