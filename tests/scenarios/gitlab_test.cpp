// GitLab, against a mock of its API and a stand-in for its runner.
#include "forge/forge.hpp"
#include "scenarios/support/forges/mock.hpp"

namespace {

const std::string kJobToken = "glcbt-mock-job";

// The private project acme/demo, with merge request 7.
class GitLabProject {
 public:
  GitLabProject() {
    gitlab.set("forge", "gitlab");
    gitlab.set("login", "project_1_bot");
    gitlab.set("job_token", kJobToken);
    gitlab.set("quick_actions", Json::arrayValue);
    author.environment["ORIGIN"] = gitlab.folder() / "acme/demo";
    job.environment.merge(flopgate::Environment{{"GITLAB_CI", "true"},
                                                {"CI_SERVER_URL", gitlab.url()},
                                                {"CI_API_V4_URL", gitlab.url() + "/api/v4"},
                                                {"CI_PROJECT_PATH", "acme/demo"},
                                                {"CI_PROJECT_ID", "1"},
                                                {"CI_DEFAULT_BRANCH", "main"},
                                                {"CI_JOB_TOKEN", kJobToken}});
    job.environment["HOME"] = job.outside("home");
    job.environment["CI_REPOSITORY_URL"] = flopgate::replace_all(
        gitlab.url() + "/acme/demo", "://", "://gitlab-ci-token:" + kJobToken + "@");
  }

  // With the pipeline that init writes. Its copy of flopgate is large, so a link takes its place.
  void start(const std::string& cases) const {
    author.write("flopgate.toml", "[build]\ncommands = [\"cp '" SCRIPTED_BENCH
                                  "' {build}/bench\", \"{ env; git -C {repo} config -l; } >> '" +
                                      job.outside("seen").string() + "'\"]\n" + kMainSuite);
    author.cases(cases);
    author.shell("git remote add origin git@gitlab.example.org:acme/demo.git");
    author.flopgate({"init", "--action", flopgate::kPlaceholderAction}).exits(0);
    author.shell("ln -sf '" FLOPGATE "' .gitlab/flopgate-copy/flopgate");
    author.commit();
  }

  std::string commit(const std::string& cases) const {
    author.cases(cases);
    author.commit();
    return author.id();
  }

  void pipeline(const std::string& commit, flopgate::Environment variables) {
    author.shell(R"(git init -q --bare "$ORIGIN"; git push -q -f "$ORIGIN" 'refs/heads/*' )" +
                 commit + ":refs/pipelines/last");
    std::erase_if(job.environment, [](const auto& entry) {
      return entry.first.starts_with("CI_MERGE_") || entry.first.starts_with("CI_COMMIT_");
    });
    variables.insert({{"COMMIT_SHA", commit},
                      {"PIPELINE_ID", std::to_string(++pipelines_)},
                      {"PIPELINE_URL", fmt::format("https://gitlab.example/p/{}", pipelines_)}});
    for (const auto& [name, value] : variables) job.environment["CI_" + name] = value;
    job.shell("rm -rf ../artifacts");
    check_out();
  }

  void merge_request(const std::string& commit, flopgate::Environment variables = {}) {
    gitlab.set_pull(7, author.id("change"));
    variables.insert({{"PIPELINE_SOURCE", "merge_request_event"},
                      {"MERGE_REQUEST_IID", "7"},
                      {"MERGE_REQUEST_PROJECT_ID", "1"},
                      {"MERGE_REQUEST_PROJECT_URL", "https://gitlab.example/acme/demo"},
                      {"MERGE_REQUEST_TARGET_BRANCH_NAME", "main"}});
    pipeline(commit, variables);
  }

  void push(const std::string& before) {
    pipeline(
        author.id("main"),
        {{"PIPELINE_SOURCE", "push"}, {"COMMIT_BRANCH", "main"}, {"COMMIT_BEFORE_SHA", before}});
  }

  /// Requires this exit status, and returns the log.
  std::string run_job(const std::string& name, int status,
                      flopgate::Environment variables = {}) const {
    check_out();
    variables.insert(job.environment.begin(), job.environment.end());
    const flopgate::Finished finished = flopgate::run(
        {{"/usr/bin/python3", "-B", kMockFiles / "gitlab_job.py", name}, job.root, variables});
    INFO(finished.out << finished.err);
    REQUIRE(finished.exit_status == status);
    return finished.out + finished.err;
  }

  std::string base_found() const {
    return flopgate::split(job.flopgate({"fetch"}).exits(0).out, ' ').at(3);
  }

  static bool can_run_jobs() {
    if (flopgate::run({{"/usr/bin/python3", "-c", "import yaml"}}).ok()) return true;
    WARN("TEST SKIPPED: python3-yaml is not installed");
    return false;
  }

  MockForge gitlab;
  Project author;
  Project job{"job"};
  const flopgate::Environment with_token = {{"GITLAB_TOKEN", kMockToken}};

 private:
  // Shallow, without the target branch, and with the job's token in origin's URL.
  void check_out() const {
    job.shell(R"(find . -mindepth 1 -delete; git init -q; git remote add origin "$CI_REPOSITORY_URL"
                 git fetch -q --depth=1 origin refs/pipelines/last; git checkout -q FETCH_HEAD)");
  }

  int pipelines_ = 0;
};

}  // namespace

TEST_CASE_METHOD(GitLabProject,
                 "on GitLab, a merge request fails in shards, and passes once fixed") {
  if (!can_run_jobs()) return;
  start("a;ms=1;flops=8\nb;ms=1");
  const std::string base = author.id();
  commit("a;ms=1;flops=8\nb;ms=0.5");  // which the change must not be blamed for
  author.shell("git checkout -q -b change " + base);
  merge_request(commit("a;ms=1;flops=9\nb;ms=1"));
  CHECK_THAT(run_job("flopgate", 2, with_token),
             has("created https://gitlab.example/acme/demo/-/merge_requests/7#note_"));
  CHECK_THAT(gitlab.only_body(), has("flopgate: error"));

  run_job("flopgate-measure", 1, {{"CI_NODE_INDEX", "1"}, {"CI_NODE_TOTAL", "2"}});
  run_job("flopgate-measure", 0, {{"CI_NODE_INDEX", "2"}, {"CI_NODE_TOTAL", "2"}});
  run_job("flopgate", 1, with_token);
  CHECK_THAT(gitlab.only_body(), has("flopgate: fail") && has("8 → 9") && has("against " + base) &&
                                     has("(https://gitlab.example/p/1)") && !has("Notes"));
  CHECK_THAT(job.read("../artifacts/flopgate-work/report.xml"), has("failures=\"1\""));

  merge_request(commit("a;ms=1;flops=8\nb;ms=1"));
  run_job("flopgate-measure", 0, with_token);  // as when the variable is for all environments
  CHECK_THAT(run_job("flopgate", 0), has("set GITLAB_TOKEN"));
  run_job("flopgate", 0, with_token);
  CHECK_THAT(gitlab.only_body(), has("flopgate: pass"));
  CHECK_THAT(job.read("../seen"), has("CI_PIPELINE_ID=2") && !has(kJobToken) && !has(kMockToken));
}

TEST_CASE_METHOD(GitLabProject, "on GitLab, a push of two commits leaves two notes on the server") {
  if (!can_run_jobs()) return;
  start("a;ms=1");
  const std::string before = author.id();
  commit("a;ms=2");
  commit("a;ms=1");
  push(before);
  run_job("flopgate-record", 0, with_token);
  CHECK(author.shell("git -C \"$ORIGIN\" notes --ref flopgate list | cut -d' ' -f2 | sort") ==
        author.shell("git rev-list -2 HEAD | sort"));
}

TEST_CASE_METHOD(GitLabProject,
                 "a pipeline without the Action installs the flopgate that init names") {
  if (!can_run_jobs()) return;
  // A local repository stands in for GitHub's, and its installer only says what it was asked for.
  author.write("../tools/ci/action/install.sh", R"(
    cd "$GATE_INSTALLATION"; mkdir bin; ln -s /bin/echo bin/flopgate
    echo from "$GITHUB_SERVER_URL/$GATE_REPOSITORY", with $(ls "$GITHUB_ACTION_PATH"))");
  author.shell(
      "cd ../tools; cp '" SOURCE_TREE
      "/action/standalone.sh' ci/action; git init -q; git add .; git commit -qm a; git tag v1");
  job.shell(
      fmt::format("git config --global 'url.file://{}.insteadOf' https://github.com/acme/tools",
                  author.outside("tools").string()));
  for (const auto& file : flopgate::forge_named("gitlab").pipeline({.action = "acme/tools/ci@v1"}))
    author.write(file.path, file.text);
  author.commit();
  push("");
  CHECK_THAT(run_job("flopgate-record", 0),
             has("from https://github.com/acme/tools, with action\nfetch\nrecord\n"));
}

TEST_CASE_METHOD(GitLabProject, "each kind of GitLab pipeline finds its base") {
  author.start("a;ms=1");
  const std::string fork = author.id();
  const std::string head = commit("a;ms=2");
  author.shell("git checkout -q main; git commit -q --allow-empty -m later");
  const std::string main = author.id();

  merge_request(head);
  CHECK(base_found() == fork);
  const std::string merge(
      flopgate::trim(author.shell("git commit-tree -p main -p change -m merge 'change^{tree}'")));
  merge_request(merge,
                {{"MERGE_REQUEST_SOURCE_BRANCH_SHA", head}, {"MERGE_REQUEST_DIFF_BASE_SHA", fork}});
  CHECK(base_found() == main);

  // In a fork whose own main lags behind what the change was rebased on.
  author.shell("git checkout -q change; git rebase -q main; git branch -f main " + fork);
  merge_request(author.id(),
                {{"MERGE_REQUEST_PROJECT_ID", "9"}, {"MERGE_REQUEST_DIFF_BASE_SHA", main}});
  CHECK(base_found() == main);

  author.shell("git checkout -q -B main change");
  push(fork);
  CHECK(base_found() == fork);
  // A force push, of which GitLab says nothing.
  author.shell("git reset -q --hard HEAD~1");
  commit("a;ms=3");
  push(author.id("change"));
  CHECK(base_found() == main);
}

TEST_CASE_METHOD(GitLabProject, "on GitLab, no text of a report becomes a quick action") {
  author.start("a;ms=1");
  merge_request(author.id());
  job.environment["GITLAB_TOKEN"] = kMockToken;
  for (const char* text :
       {"/close", "x\n/close\n", "x\r/merge", "x\n\r/close", "```\n/close\n```\n/merge"}) {
    Json::Value report = parse_json(
        R"({"schema": 1, "verdict": "fail", "checks": [{"metric": "flops", "status": "changed", "base": "1", "head": "2"}]})");
    for (const char* field : {"name", "suite", "detail", "log"}) report["checks"][0][field] = text;
    for (const char* field : {"purpose", "command"}) report["checks"][0]["next"][0][field] = text;
    for (const char* field : {"errors", "notes"}) report[field].append(text);
    for (const char* side : {"base", "head"}) report[side]["description"] = text;
    for (const char* field : {"setting", "base", "head"}) report["policy_changes"][0][field] = text;
    job.write("report.json", report.toStyledString());
    job.flopgate({"comment", "report.json"}).exits(0);
    CHECK_THAT(gitlab.only_body(), has("/close") || has("/merge"));
  }
  // Nor does what someone has typed into the old comment, when that is written again.
  Json::Value comments = gitlab.get("comments");
  comments[0]["body"] = comments[0]["body"].asString() + "\n\n/approve\n\r/merge";
  gitlab.set("comments", comments);
  job.flopgate({"comment", "--outdated"}).exits(0);
  CHECK_THAT(gitlab.only_body(), has("no verdict yet") && has("\\/approve"));
  CHECK(gitlab.get("quick_actions").empty());
}

TEST_CASE_METHOD(GitLabProject, "on GitLab, the comment is found past short pages and faults") {
  job.environment.erase("GITLAB_CI");
  job.environment["GITLAB_TOKEN"] = kMockToken;
  job.write(
      "report.json",
      R"({"schema": 1, "verdict": "fail", "errors": ["one"], "checks": [], "head": {"commit": ")" +
          kMockHead + "\"}}");
  Json::Value notes;
  for (int id = 1; id <= 150; ++id) {
    notes.append(parse_json(fmt::format(R"({{"id": {}, "pull": 7, "login": "a", "body": "{}"}})",
                                        id, id < 150 ? "internal" : "<!-- flopgate:default -->")));
  }
  gitlab.set("comments", notes);
  const Strings comment = {"comment", "report.json", "--forge", "GitLab",
                           "--repo",  "acme/demo",   "--pr",    "!7"};
  gitlab.add_fault(R"({"on": "POST notes", "done": true, "status": 502})");
  CHECK_THAT(job.flopgate(comment).exits(0).out, has("created"));
  job.shell("sed -i s/one/two/ report.json");
  CHECK_THAT(job.flopgate(comment).exits(0).out, has("updated"));
  CHECK(gitlab.bodies().size() == 151);
  CHECK_THAT(gitlab.bodies().back(), has("`two`"));

  gitlab.set("read_only", true);
  job.shell("sed -i s/two/three/ report.json");
  CHECK_THAT(job.flopgate(comment).exits(0).err, has("insufficient_scope") && has("scope api"));
  job.environment.erase("CI_API_V4_URL");
  CHECK_THAT(job.flopgate(comment).exits(2).err, has("CI_API_V4_URL must be"));
}
