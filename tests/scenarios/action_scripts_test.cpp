// The Action's scripts one at a time, and its workflows as text. None of this needs act.
#include <set>

#include "scenarios/support/forges/act.hpp"
#include "text/glob.hpp"

namespace {

class ActionStep {
 public:
  ActionStep() {
    const fs::path folder = project.outside("temp");
    fs::create_directories(folder / "report");
    project.write("../event.json", "{}");
    project.environment.merge(flopgate::Environment{
        {"GITHUB_ACTION_PATH", SOURCE_TREE},
        {"GITHUB_EVENT_NAME", "workflow_dispatch"},
        {"GITHUB_EVENT_PATH", project.outside("event.json")},
        {"GITHUB_OUTPUT", project.outside("output")},
        {"GITHUB_STEP_SUMMARY", project.outside("summary")},
        {"GITHUB_API_URL", "unusable"},
        {"RUNNER_TEMP", folder},
    });
  }

  /// Requires this exit status, and returns the log.
  std::string step(const std::string& name, int status, flopgate::Environment inputs = {}) const {
    project.write("../output", "");
    inputs.insert(defaults_.begin(), defaults_.end());
    flopgate::Environment variables = project.environment;
    for (const auto& [input, value] : inputs) variables["GATE_" + input] = value;
    const flopgate::Finished finished =
        flopgate::run({{"bash", SOURCE_TREE "/action/" + name + ".sh"}, project.root, variables});
    INFO(finished.out << finished.err);
    REQUIRE(finished.exit_status == status);
    return finished.out;
  }

  std::string output(const std::string& name) const {
    const Strings lines = flopgate::split(project.read("../output"), '\n');
    for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
      if (lines[i].starts_with(name + "<<")) return lines[i + 1];
    }
    return "";
  }

  std::string program(const std::string& script) const {
    project.write("../program", "#!/bin/sh\n" + script + "\n");
    project.shell("chmod +x ../program");
    return project.outside("program");
  }

  Project project;

 private:
  flopgate::Environment defaults_ = {{"FOLDER", project.outside("temp")},
                                     {"COMMAND", "check"},
                                     {"PROGRAM", FLOPGATE},
                                     {"DIRECTORY", "."},
                                     {"KEY", "default"},
                                     {"JOB", "gate 3"},
                                     {"COMMENT", "true"},
                                     {"CACHE", "true"},
                                     {"SHARD", ""},
                                     {"BASE", ""},
                                     {"ARGS", ""},
                                     {"AUTHOR", ""}};
};

// The lines of a log that the runner takes for commands.
Strings commands_in(const std::string& log) {
  Strings commands;
  std::string resumption;
  for (const std::string& line : flopgate::split(log, '\n')) {
    if (!resumption.empty()) {
      if (line == resumption) resumption.clear();
    } else if (line.starts_with("::stop-commands::")) {
      resumption = line.substr(line.rfind("::")) + "::";
    } else if (flopgate::trim(line).starts_with("::") || flopgate::contains(line, "##[")) {
      commands.push_back(line);
    }
  }
  REQUIRE(resumption.empty());
  return commands;
}

}  // namespace

TEST_CASE_METHOD(ActionStep, "the Action reads inputs as they are typed, and refuses bad ones") {
  step("plan", 0, {{"COMMAND", "Check "}, {"SHARD", " 2 / 10\r\n"}, {"CACHE", "False"}});
  CHECK(output("artifact").starts_with("flopgate-default shard 2 of 10, from gate 3, attempt 1"));
  CHECK(output("cache-key").empty());
  CHECK(output("installation").empty());
  project.environment["GITHUB_EVENT_NAME"] = "pull_request";
  step("plan", 0, {{"PROGRAM", ""}});
  CHECK(output("comments") == "true");
  CHECK(output("program") == output("installation") + "/bin/flopgate");
  step("plan", 0, {{"COMMENT", "false"}});
  CHECK(output("comments").empty());

  const std::vector<std::pair<flopgate::Environment, std::string>> refusals = {
      {{{"COMMAND", "chek\n::notice::x"}}, "command is 'chek%0A"},
      {{{"COMMAND", "comment"}}, "for workflow_run"},
      {{{"COMMAND", "record"}}, "for pushes"},
      {{{"COMMAND", "report"}, {"SHARD", "1/2"}}, "goes with the command check"},
      {{{"SHARD", "0/2"}}, "from 1 to N"},
      {{{"SHARD", "3/2"}}, "from 1 to N"},
      {{{"KEY", "a*"}}, "key is"},
      {{{"COMMENT", "no"}}, "true or false"},
      {{{"PROGRAM", "flopgat"}}, "no such program"},
      {{{"DIRECTORY", "src"}}, "no such folder"},
      {{{"DIRECTORY", "../temp"}}, "run actions/checkout"}};
  for (const auto& [inputs, message] : refusals) {
    const Strings commands = commands_in(step("plan", 2, inputs));
    REQUIRE(commands.size() == 1);
    CHECK_THAT(commands[0], has("::error ") && has(message));
  }
}

TEST_CASE_METHOD(ActionStep,
                 "the Action's inputs stay text, and a program's output issues no command") {
  const std::string echo =
      program(R"(printf '[%s]' "$@"; echo; echo ' ::error::a' >&2; printf 'x##[error]b')");
  const std::string log = step("run", 0,
                               {{"PROGRAM", echo},
                                {"BASE", "$(touch ran) x"},
                                {"ARGS", "--suite 'a *'\r\n \"`touch ran`\" * $HOME"}});
  CHECK_THAT(log, has("[--base=$(touch ran) x]") && has("[--suite][a *][`touch ran`][*][$HOME]\n"));
  CHECK(!fs::exists(project.root / "ran"));
  CHECK_THAT(log, has("::error::a"));
  CHECK(commands_in(log).empty());
  CHECK(commands_in(step("fetch", 0, {{"PROGRAM", echo}})).empty());
  CHECK(commands_in(step("push_notes", 0, {{"PROGRAM", echo}})).empty());
  project.write("../temp/report/report.json", "{}");
  CHECK(commands_in(step("comment", 0, {{"PROGRAM", echo}})).empty());
  CHECK_THAT(step("run", 2, {{"ARGS", "--suite 'a"}}), has("not closed"));
}

TEST_CASE_METHOD(ActionStep, "only on a hosted runner does the Action ask for a higher priority") {
  project.write("../bin/sudo", "#!/bin/sh\necho \"sudo $*\"; exit 1\n");
  project.shell("chmod +x ../bin/sudo");
  project.environment["PATH"].insert(0, project.outside("bin").string() + ":");
  const flopgate::Environment inputs = {{"PROGRAM", program("true")}};
  CHECK_THAT(step("run", 0, inputs), !has("sudo"));
  project.environment["RUNNER_ENVIRONMENT"] = "github-hosted";
  CHECK_THAT(step("run", 0, inputs), has("sudo -n prlimit --pid") && has("--rtprio=1"));
}

TEST_CASE_METHOD(ActionStep, "no two jobs save one cache, and no shard replaces another") {
  std::set<std::string> jobs;
  for (const auto& inputs :
       std::vector<flopgate::Environment>{{}, {{"COMMAND", "record"}}, {{"JOB", "gate 4"}}}) {
    step("plan", 0, inputs);
    CHECK(jobs.insert(output("job")).second);
  }
  for (const std::string& line :
       flopgate::split(flopgate::read_file(SOURCE_TREE "/action.yml"), '\n')) {
    if (line.starts_with("        key: ")) CHECK_THAT(line, has("steps.plan.outputs.job"));
  }
  step("plan", 0, {{"SHARD", "1/2"}});
  const std::string first = output("artifact");
  step("plan", 0, {{"SHARD", "1/2"}});
  CHECK(output("artifact") != first);
}

TEST_CASE_METHOD(ActionStep, "of a shard's job, only the last attempt is joined") {
  const auto attempt = [&](int number, const std::string& job, const std::string& shard,
                           const std::string& report) {
    project.environment["GITHUB_RUN_ATTEMPT"] = std::to_string(number);
    step("plan", 0, {{"SHARD", shard}, {"JOB", job}});
    const fs::path artifact = project.outside("temp/shards") / output("artifact");
    fs::create_directories(artifact);
    fs::copy(fs::path(output("folder")) / "report", artifact);
    if (!report.empty()) flopgate::write_file(artifact / "report.json", report + "\n");
    const std::string join = program(
        R"(for file; do case $file in */shards/*) cat "$file";; esac; done | sort | xargs)");
    return flopgate::split(step("run", 0, {{"COMMAND", "report"}, {"PROGRAM", join}}), '\n').at(1);
  };
  attempt(1, "shard 0", "1/2", "a1");
  CHECK(attempt(1, "shard 1", "2/2", "b1") == "a1 b1");
  CHECK(attempt(2, "shard 1", "2/2", "") == "a1");
  CHECK(attempt(10, "shard 1", "2/2", "b10") == "a1 b10");
  // Another check under the same key: joining them is an error, however they are run again.
  CHECK(attempt(11, "twin 1", "2/2", "c") == "a1 b10 c");
  CHECK(attempt(11, "twin 1", "2/2", "d") == "a1 b10 c d");
}

TEST_CASE_METHOD(ActionStep, "the Action trusts a workspace of another owner, as in a container") {
  project.start("op;ms=1");
  project.environment["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1";
  for (const char* command : {"check", "fetch", "record", "accept", "history", "init"}) {
    CHECK_THAT(project.flopgate({command}).exits(2).err, has("--add safe.directory"));
  }
  step("plan", 0);
  CHECK_THAT(project.flopgate({"fetch", "--base", "main"}).exits(0).out, has("the base is"));
}

TEST_CASE("every action that is used is pinned by commit") {
  std::string text = Project().shell("cd '" SOURCE_TREE
                                     "'; cat action.yml .github/workflows/* docs/examples/*.yml");
  for (const char* forge : {"github", "gitea"}) {
    for (const auto& file : flopgate::forge_named(forge).pipeline({.action = "./"}))
      text += file.text;
  }
  int pinned = 0;
  for (const std::string& line : flopgate::split(text, '\n')) {
    if (!flopgate::contains(line, "uses: ") || flopgate::contains(line, "uses: ./")) continue;
    INFO(line);
    CHECK(flopgate::is_commit_id(line.substr(line.find('@') + 1, 40)));
    ++pinned;
  }
  CHECK(pinned > 10);
}

TEST_CASE_METHOD(ActionStep, "the Action passes only on a report that passes") {
  step("run", 0, {{"ARGS", "--help"}});
  CHECK(output("verdict") == "error");
  step("run", 0, {{"PROGRAM", program("kill -9 $$")}});
  CHECK(output("verdict") == "error");
  CHECK_THAT(step("run", 2, {{"COMMAND", "report"}}), has("no shard left a report"));
  step("verdict", 0, {{"VERDICT", "pass"}});
  step("verdict", 1, {{"VERDICT", "fail"}});
  step("verdict", 2, {{"VERDICT", "error"}});
  step("verdict", 2, {{"VERDICT", ""}});
}

TEST_CASE_METHOD(ActionStep,
                 "a comment that cannot be posted fails only the job that does no more") {
  const flopgate::Environment for_fork = {{"COMMAND", "comment"}, {"PROGRAM", program("echo $2")}};
  CHECK_THAT(step("comment", 0, for_fork), has("--outdated"));
  project.shell("ln -s ../../event.json ../temp/report/report.json");
  CHECK_THAT(step("comment", 0, for_fork), has("--outdated"));
  project.shell("cd ../temp/report; rm report.json; echo '[' > report.json");
  CHECK_THAT(step("comment", 0), has("::warning title=flopgate::could not comment"));
  CHECK_THAT(step("comment", 2, {{"COMMAND", "comment"}}),
             has("::error title=flopgate::could not"));
}

TEST_CASE_METHOD(ActionStep, "annotations name the failures, within the runner's allowance") {
  if (!can_run("jq")) return;
  Json::Value report =
      parse_json(R"({"strict": false, "errors": ["no build\n::notice::100%"], "checks": [
      {"name": "ns::f<a,b>", "metric": "time", "status": "worse", "ratio": 1.123, "base": 1, "head": 2,
       "next": [{"purpose": "reproduce", "command": "flopgate check"}]},
      {"name": "quiet", "metric": "time", "status": "inconclusive"},
      {"name": "advised", "metric": "flops", "status": "changed", "base": "1", "head": "2", "advisory": true}]})");
  project.write("../temp/report/report.md", "the report");
  project.write("../temp/report/report.json", report.toStyledString());
  CHECK(commands_in(step("publish", 0)) ==
        Strings{"::error title=flopgate::no build%0A::notice::100%25",
                "::error title=flopgate%3A ns%3A%3Af<a%2Cb>::ns::f<a,b>: time worse (+12.3%25)"
                "%0Areproduce: flopgate check",
                "::warning title=flopgate%3A advised::advised: flops changed (1 -> 2)"});
  CHECK(project.read("../summary") == "the report");

  report["strict"] = true;
  for (int i = 0; i < 20; ++i) report["checks"].append(report["checks"][1]);
  project.write("../temp/report/report.json", report.toStyledString());
  CHECK(commands_in(step("publish", 0)).size() == 9 + 1);
}

TEST_CASE("in action.yml no script holds an expression, and no step that builds has the token") {
  const std::string text = flopgate::read_file(SOURCE_TREE "/action.yml");
  Strings with_token;
  for (const std::string& step :
       flopgate::split(flopgate::replace_all(text, "\n    - ", "\f"), '\f')) {
    const Strings lines = flopgate::split(step, '\n');
    for (const std::string& line : lines) {
      if (!flopgate::trim(line).starts_with("run:")) continue;
      CHECK(flopgate::glob_matches("      run: bash \"$GITHUB_ACTION_PATH/action/*.sh\"", line));
      CHECK_THAT(line, !has("${{"));
    }
    if (flopgate::contains(step, "inputs.token")) with_token.push_back(lines[0]);
  }
  CHECK(with_token ==
        Strings{"name: Mark the last comment as outdated", "name: Fetch what the checkout lacks",
                "name: Download the fork's report", "name: Comment", "name: Push the notes"});
}

TEST_CASE("this repository is gated by the workflows that init writes") {
  for (const auto& file :
       flopgate::workflow_files({.action = "./",
       .packages = {"libbenchmark-dev", "libhwy-dev", "ninja-build", "python3-pytest"}})) {
    CHECK(flopgate::read_file(fs::path(SOURCE_TREE) / file.path) == file.text);
  }
}

TEST_CASE_METHOD(ActionStep, "actionlint accepts every workflow: ours, generated and documented") {
  if (!can_run("actionlint")) return;
  // Beside action.yml, so that it checks the inputs too.
  project.shell("cp -r '" SOURCE_TREE "/.github' '" SOURCE_TREE "/action.yml' .");
  int number = 0;
  const auto add = [&](const std::string& text) {
    project.write(fmt::format(".github/workflows/{}.yml", ++number), text);
  };
  for (const char* branch : {"main", "it's+1", "1.0", "release/x!"}) {
    for (const auto& file : flopgate::workflow_files({.action = "./", .default_branch = branch}))
      add(file.text);
  }
  for (const auto& file :
       flopgate::workflow_files({.action = "./", .image = "debian:12", .is_arm = true}))
    add(file.text);
  add(example_workflow("github-shards.yml", "./"));
  add(flopgate::forge_named("gitea").pipeline({.action = "acme/flopgate@v1"}).at(0).text);
  add(example_workflow("gitea-shards.yml", ""));
  CHECK(project.shell("actionlint").empty());

  add(flopgate::replace_all(project.read(".github/workflows/flopgate.yml"), "command:", "comand:"));
  CHECK_THAT(project.shell("! actionlint"), has("\"comand\" is not defined"));
}
