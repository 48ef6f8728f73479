// A private repository on the mock, whose workflows act runs.
#pragma once

#include "forge/github/github.hpp"
#include "scenarios/support/forges/mock.hpp"

/// A workflow of docs/examples/, with the Action under another name.
inline std::string example_workflow(const std::string& file, const std::string& action) {
  return flopgate::replace_all(flopgate::read_file(fs::path(EXAMPLES) / file),
                               "./.github/actions/flopgate", action);
}

class ActRepository {
 public:
  /// Whether act can run here, with nothing to install: it gets no network.
  static bool can_run() {
    for (const char* tool :
         {"act", "unshare", "ip", "jq", "curl", "ccache", "valgrind", "apt-get"}) {
      if (!::can_run(tool)) return false;
    }
    if (flopgate::run({{"unshare", "-n", "--map-root-user", "true"}}).ok()) return true;
    WARN("TEST SKIPPED: act needs a network namespace, and unshare is refused");
    return false;
  }

  /// Its main has the generated workflows, and the cache has the built flopgate.
  explicit ActRepository(const std::string& cases, const std::string& build = "true") {
    project.environment["ORIGIN"] = github.folder() / "acme/demo";
    project.environment["SOURCES"] = SOURCE_TREE;
    project.environment["PROGRAM"] = FLOPGATE;
    for (const auto& file : flopgate::workflow_files({.action = "acme/flopgate@v1"})) {
      project.write(file.path, file.text);
    }
    project.write("flopgate.toml", "[build]\ncommands = [\"cp '" SCRIPTED_BENCH
                                   "' {build}/bench\", '''" +
                                       build + " ''']\n" + kMainSuite);
    project.cases(cases);
    project.commit();
    project.shell(R"(
      git init -q --bare "$ORIGIN"
      git push -q "$ORIGIN" main
      git checkout -q -b change
      mkdir -p ../action ../store/installation/bin
      ln -s "$PROGRAM" ../store/installation/bin/flopgate
      echo git > ../store/installation/packages
      cd "$SOURCES"
      cp -r action action.yml CMakeLists.txt cmake gate "$OLDPWD/../action")");
  }

  /// Pushes these cases to pull request 7, and checks out its test merge as actions/checkout does.
  void push_to_pull_request(const std::string& cases) {
    project.cases(cases);
    project.commit();
    github.set_pull(7, head());
    project.shell(R"(
      merge=$(git commit-tree -p main -p HEAD -m merge 'HEAD^{tree}')
      git push -q -f "$ORIGIN" change "$merge:refs/pull/7/merge")");
    check_out("refs/pull/7/merge");
    event = fmt::format(R"({{"number": 7, "repository": {{"default_branch": "main"}},
        "pull_request": {{"number": 7, "head": {{"sha": "{}", "ref": "change"}},
                          "base": {{"ref": "main"}}}}}})",
                        head());
  }

  void check_out(const std::string& ref) const {
    project.shell(
        "rm -rf ../checkout; git init -q ../checkout; cd ../checkout\n"
        "git remote add origin http://127.0.0.1:8765/acme/demo\n"
        "git fetch -q --depth=1 \"file://$ORIGIN\" " +
        ref +
        ":refs/remotes/event\n"
        "git checkout -q --detach refs/remotes/event");
  }

  /// Runs a workflow, requires it to succeed or not, and returns the log.
  std::string act(const std::string& event_name, const fs::path& workflow, bool succeeds,
                  const Strings& more = {}) const {
    flopgate::write_file(project.outside("event.json"), event);
    flopgate::Command command{
        {"bash", kMockFiles / "run_act.sh", github.folder(), project.root.parent_path(), event_name,
         workflow, "-s", "GITHUB_TOKEN=" + kMockToken, "--local-repository",
         "acme/flopgate@v1=" + project.outside("action").string()},
        project.outside("checkout"),
        project.environment};
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    const flopgate::Finished finished = flopgate::run(command);
    INFO(finished.out << finished.err);
    REQUIRE(finished.ok() == succeeds);
    return finished.out;
  }

  std::string head() const { return project.id(); }

  MockForge github;
  Project project;
  std::string event;
};
