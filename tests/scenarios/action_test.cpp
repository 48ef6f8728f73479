// action.yml and the generated workflows, run by act against the mock.
#include "scenarios/support/forges/act.hpp"
#include "scenarios/support/kernel_project.hpp"

namespace {

const fs::path kGateWorkflowFile = ".github/workflows/flopgate.yml";
const fs::path kForkWorkflowFile = ".github/workflows/flopgate-forks.yml";

}  // namespace

TEST_CASE("under act, a private repository's pull request fails, is mended, and passes") {
  if (!ActRepository::can_run()) return;
  // Unlike GitHub, act gives each job another path, and so another {shared}.
  ActRepository demo("op;ms=1;flops=128",
                     "{ ls {shared}/../../*/shared; env; git -C {repo} config -l; } >> $STORE/seen"
                     "; touch {shared}/$GITHUB_SHA.built");
  demo.push_to_pull_request("op;ms=1;flops=129");
  const std::string first = demo.project.shell("printf %s $(git -C ../checkout rev-parse HEAD)");
  const std::string failed = demo.act("pull_request", kGateWorkflowFile, false);
  CHECK_THAT(failed, has("::error title=flopgate%3A op") && has("128 -> 129"));
  CHECK_THAT(failed, has("Summary") && has("Failure - Main Give the verdict"));
  CHECK_THAT(demo.github.only_body(), has("flopgate: fail") && has(demo.head()));
  CHECK(demo.project.shell("ls ../store/artifacts/flopgate-default") ==
        "evidence.json\npull-request\nreport.html\nreport.json\nreport.md\nreport.xml\n");

  demo.project.shell("rm ../store/seen");
  demo.push_to_pull_request("op;ms=1;flops=128");
  CHECK_THAT(demo.act("pull_request", kGateWorkflowFile, true), !has("::error") && !has("::warn"));
  CHECK_THAT(demo.github.only_body(), has("flopgate: pass") && !has("the build can read"));
  const std::string seen = demo.project.read("../store/seen");
  CHECK_THAT(seen, has(first + ".built"));  // a failing run saves its cache too
  CHECK_THAT(
      seen, has("remote.origin.url") && !has(kMockToken) && !has("extraheader") && !has("\nGATE_"));

  // A run that dies before its report must not leave that pass standing.
  demo.project.shell(
      "sed -i 's/uses: acme.*/&\\n        with: {args: --no-such-flag}/; /^  record:/,$d' " +
      kGateWorkflowFile.string());
  demo.push_to_pull_request("op;ms=1;flops=128");
  demo.act("pull_request", kGateWorkflowFile, false);
  CHECK_THAT(demo.github.only_body(), has("no verdict yet") && has(demo.head()));
}

TEST_CASE("under act, the copy that init writes fails a slowdown, and annotates its line") {
  if (!ActRepository::can_run() || !can_trace()) return;
  ActRepository demo("op");
  const std::string kernel =
      "KERNEL(op) {\n  long x = iteration;\n  for (int i = 0; i < 20000; ++i) keep(x = x * x + "
      "1);\n}\n";
  demo.project.shell("git checkout -q main; git branch -q -D change; git rm -qr .github");
  start_kernel(demo.project, kernel, "op/1", "tolerance = '20%'");
  demo.project.flopgate({"init", "--action", flopgate::kPlaceholderAction}).exits(0);
  demo.project.merge();
  demo.project.shell("git push -q \"$ORIGIN\" main");
  write_kernel(demo.project, flopgate::replace_all(kernel, "20000", "120000"));
  demo.push_to_pull_request("op/1");
  const std::string line(
      flopgate::trim(demo.project.shell("grep -n 120000 kernel.cpp | cut -d: -f1")));
  CHECK_THAT(demo.act("pull_request", kGateWorkflowFile, false),
             has("::error file=kernel.cpp,line=" + line + ",") && !has("Install flopgate"));
  CHECK_THAT(demo.github.only_body(), has("flopgate: fail") && has("kernel.cpp:" + line));
  CHECK_THAT(demo.project.flopgate({"judge", "../store/artifacts/flopgate-default/evidence.json"})
                 .exits(1)
                 .out,
             has("kernel.cpp:" + line));
}

TEST_CASE("under act, a fork's run passes with no comment, and the second workflow posts it") {
  if (!ActRepository::can_run()) return;
  ActRepository demo("op;ms=1");
  demo.push_to_pull_request("op;ms=1");
  for (const int number : {7, 8}) demo.github.set_pull(number, demo.head(), "fork", 2);
  demo.github.set("read_only", true);
  CHECK_THAT(demo.act("pull_request", kGateWorkflowFile, true),
             has("::warning title=flopgate::the token may not comment") && has("Summary"));
  CHECK(demo.github.bodies().empty());

  demo.github.set("read_only", false);
  demo.event = R"({"repository": {"id": 1}, "workflow_run": {"id": 55, "event": "pull_request",
      "conclusion": "success", "head_repository": {"id": 2, "owner": {"login": "fork"}},
      "head_branch": "change", "head_sha": ")" +
               demo.head() + "\"}}";
  demo.act("workflow_run", kForkWorkflowFile, true);
  CHECK_THAT(demo.github.only_body(), has("flopgate: pass") && has("run=55"));
  CHECK(demo.github.get("comments")[0]["pull"] == 7);
}

TEST_CASE("under act, the documented shards join, unless one is missing or repeated") {
  if (!ActRepository::can_run()) return;
  ActRepository demo("a;ms=1\nb;ms=1\nc;ms=1\nd;ms=1");
  demo.push_to_pull_request("a;ms=1\nb;ms=1\nc;ms=1\nd;ms=1");
  demo.project.write("../shards.yml", example_workflow("github-shards.yml", "acme/flopgate@v1"));
  const fs::path workflow = demo.project.outside("shards.yml");
  demo.act("pull_request", workflow, false, {"--matrix", "shard:1"});
  CHECK_THAT(demo.github.only_body(), has("flopgate: error") && has("no report of shard 2/2"));

  // As when one job is run again: the other's artifact is still there.
  demo.act("pull_request", workflow, true, {"--matrix", "shard:2"});
  CHECK_THAT(demo.github.only_body(), has("flopgate: pass"));
  CHECK(parse_json(demo.project.read("../store/artifacts/flopgate-default/report.json"))["checks"]
            .size() == 4);

  // As with a matrix of compilers and one key: neither job's shard may replace the other's.
  demo.project.shell("sed -i 's/^  shard:/  twin:/; s/needs: shard/needs: twin/' ../shards.yml");
  demo.act("pull_request", workflow, false, {"--matrix", "shard:2"});
  CHECK_THAT(demo.github.only_body(), has("shard 2/2 is given twice"));
}

TEST_CASE("under act, a push of two commits leaves two notes on the server") {
  if (!ActRepository::can_run()) return;
  ActRepository demo("op;ms=1");
  const std::string before = demo.head();
  for (const char* cases : {"op;ms=2", "op;ms=1"}) {
    demo.project.cases(cases);
    demo.project.commit();
  }
  demo.project.shell("git push -q \"$ORIGIN\" HEAD:main");
  demo.check_out("refs/heads/main");
  demo.event = fmt::format(R"({{"ref": "refs/heads/main", "before": "{}", "after": "{}",
                                 "repository": {{"default_branch": "main"}}}})",
                           before, demo.head());
  demo.act("push", kGateWorkflowFile, true, {"-j", "record"});
  CHECK(demo.project.shell("git -C \"$ORIGIN\" notes --ref flopgate list | cut -d' ' -f2 | sort") ==
        demo.project.shell("git rev-list -2 HEAD | sort"));
}

TEST_CASE("under act, an installed flopgate judges a checkout in a folder, and sets the outputs") {
  if (!ActRepository::can_run()) return;
  ActRepository demo("op;ms=1", "test ! -e broken");
  demo.project.write("broken", "");
  demo.push_to_pull_request("op;ms=1");
  demo.project.write("../outputs.yml", R"(on: pull_request
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: {path: my project}
      - id: gate
        uses: acme/flopgate@v1
        with: {program: ')" FLOPGATE R"(', working-directory: my project, key: gcc, cache: false}
      - if: ${{ !cancelled() }}
        run: >-
          cd "$STORE"; echo '${{ steps.gate.outputs.verdict }}' > verdict;
          cp '${{ steps.gate.outputs.json }}' '${{ steps.gate.outputs.markdown }}'
          '${{ steps.gate.outputs.html }}' '${{ steps.gate.outputs.junit }}'
          '${{ steps.gate.outputs.evidence }}' .
)");
  CHECK_THAT(demo.act("pull_request", demo.project.outside("outputs.yml"), false),
             has("::error title=flopgate::the head does not build") && !has("Install flopgate"));
  CHECK(demo.project.shell("cd ../store; cat verdict; ls") ==
        "error\nartifacts\nevidence.json\ninstallation\nreport.html\nreport.json\nreport."
        "md\nreport.xml\nverdict\n");
  CHECK_THAT(demo.github.only_body(), has("<!-- flopgate:gcc -->") && has("flopgate: error"));
}

// Hidden, as it compiles all of flopgate: build/scenarios '[compiles]'
TEST_CASE("under act, the Action builds flopgate once, and then has it from the cache",
          "[.][compiles]") {
  if (!ActRepository::can_run()) return;
  ActRepository demo("op;ms=1");
  demo.project.shell("rm -r ../store/installation");
  demo.push_to_pull_request("op;ms=1");
  CHECK_THAT(demo.act("pull_request", kGateWorkflowFile, true, {"--env", "CXX=/bin/false"}),
             has("Linking CXX executable flopgate"));
  CHECK_THAT(demo.project.read("../store/installation/packages"), has("libgit2") && !has("-dev"));
  CHECK_THAT(demo.act("pull_request", kGateWorkflowFile, true), !has("Linking"));
}
