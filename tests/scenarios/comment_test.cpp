// flopgate comment, as a workflow runs it, against a mock of GitHub.
#include "scenarios/support/forges/mock.hpp"

namespace {

const std::string kCommentMarker = "<!-- flopgate:default -->";

class Commenter {
 public:
  Commenter() {
    project.environment["GITHUB_API_URL"] = github.url();
    project.environment["GITHUB_TOKEN"] = kMockToken;
    project.environment["GITHUB_REPOSITORY"] = "acme/demo";
    judged(kMockHead, 100);
    report("same");
  }

  void event(const std::string& name, const std::string& payload) {
    project.write("event.json", payload);
    project.environment["GITHUB_EVENT_NAME"] = name;
    project.environment["GITHUB_EVENT_PATH"] = project.root / "event.json";
  }

  void judged(const std::string& head, int run) {
    event("pull_request", R"({"number": 7, "pull_request": {"head": {"sha": ")" + head + "\"}}}");
    project.environment["GITHUB_RUN_ID"] = std::to_string(run);
  }

  void follows_fork_run(const std::string& branch) {
    event("workflow_run",
          fmt::format(R"({{"workflow_run": {{"id": 55, "event": "pull_request", "head_sha": "{}",
                          "head_branch": "{}", "pull_requests": [],
                          "head_repository": {{"id": 2, "owner": {{"login": "fork"}}}}}}}})",
                      kMockHead, branch));
  }

  void report(const std::string& status, const std::string& name = "gemm") const {
    project.write("report.json",
                  fmt::format(R"({{"schema": 1, "verdict": "pass", "head": {{"commit": "{}"}},
                                  "checks": [{{"suite": "s", "name": "{}", "metric": "flops",
                                               "status": "{}", "base": "1", "head": "2"}}]}})",
                              kMockHead, name, status));
  }

  void add_comment(const Json::Value& login, const std::string& body) const {
    Json::Value comment;
    comment["id"] = github.get("comments").size() + 1;
    comment["pull"] = 7;
    comment["login"] = login;
    comment["body"] = body;
    github.append("comments", comment);
  }

  Answer comment(Strings arguments = {}) const {
    // Without it, flopgate would turn to the real GitHub.
    REQUIRE_THAT(project.environment.at("GITHUB_API_URL"), has("127.0.0.1"));
    arguments.insert(arguments.begin(), {"comment", "report.json"});
    Answer answer = project.flopgate(arguments);
    CHECK_THAT(answer.out + answer.err, !has(kMockToken));
    return answer;
  }

  MockForge github;
  Project project;
};

}  // namespace

TEST_CASE_METHOD(Commenter, "one comment is created, then updated, and a key has its own") {
  CHECK_THAT(comment().exits(0).out, has("created https://github.example/acme/demo/pull/7#"));
  // Later versions must find the comments of this one.
  CHECK(github.only_body().starts_with(kCommentMarker + "\n<!-- format=1 commit=" + kMockHead +
                                       " run=100 -->\n"));
  CHECK_THAT(github.only_body(), has("flopgate: pass") && has("/acme/demo/actions/runs/100)"));
  CHECK_THAT(comment().exits(0).out, has("up to date"));
  CHECK(github.requests("PATCH") == 0);

  CHECK_THAT(github.only_body(), !has("what it accepts"));
  report("accepted");
  comment().exits(0);
  CHECK_THAT(github.only_body(), has("[what it accepts](") && has("/acme/demo/pull/7/files"));

  report("changed", "gemm \xc3\x97 \xf0\x9f\x9a\x80");
  CHECK_THAT(comment().exits(0).out, has("updated"));
  CHECK_THAT(github.only_body(), has("flopgate: fail") && has("gemm \xc3\x97 \xf0\x9f\x9a\x80"));

  comment({"--key", "default-arm"}).exits(0);
  CHECK(github.bodies().size() == 2);
  CHECK(github.requests("PATCH") == 2);
}

TEST_CASE_METHOD(Commenter,
                 "on an Enterprise Server's third page, it tells its comment from others") {
  github.set("prefix", "/api/v3");
  project.environment["GITHUB_API_URL"] = github.url() + "/";
  const std::string login = GENERATE("github-actions[bot]", "release-manager");
  github.set("login", login);
  Json::Value chatter;
  for (int id = 1; id <= 230; ++id) {
    chatter.append(parse_json(fmt::format(R"({{"id": {}, "pull": 7, "login": "a"}})", id)));
  }
  github.set("comments", chatter);
  add_comment("stranger", kCommentMarker + "\nforged");
  add_comment("other-app[bot]", kCommentMarker + "\nforged");
  add_comment(Json::nullValue, kCommentMarker + "\nof a deleted account");
  add_comment(login, "> " + kCommentMarker + "\nquoted");
  const Strings others = github.bodies();
  add_comment(login, kCommentMarker + "\r\nedited in a browser");

  CHECK_THAT(comment().exits(0).out, has("updated") && has("issuecomment-235"));
  Strings bodies = github.bodies();
  CHECK_THAT(bodies.back(), has("flopgate: pass"));
  bodies.pop_back();
  CHECK(bodies == others);
}

TEST_CASE_METHOD(Commenter, "an older report never replaces a newer one") {
  const std::string newer(40, 'b');
  github.set_pull(7, newer);
  judged(newer, 102);
  comment().exits(0);
  const std::string posted = github.only_body();

  report("changed");
  judged(kMockHead, 103);  // an old push's job, run again
  CHECK_THAT(comment().exits(0).out, has("is of aaaaaaa") && has("now at bbbbbbb"));
  judged(newer, 101);
  CHECK_THAT(comment().exits(0).out, has("the later run 102"));
  CHECK(github.only_body() == posted);
}

TEST_CASE_METHOD(Commenter, "a run that has no report marks the last comment as outdated") {
  const Strings mark = {"comment", "--outdated"};
  CHECK_THAT(project.flopgate(mark).exits(0).out, has("none to mark"));
  comment().exits(0);
  for (const char digit : {'b', 'c'}) {
    const std::string newer(40, digit);
    github.set_pull(7, newer);
    judged(newer, 200);
    project.flopgate(mark).exits(0);
    const std::string body = github.only_body();
    CHECK_THAT(body, has("-->\n## ⏳ flopgate: no verdict yet") && has("run for commit " + newer) &&
                         has("earlier run</summary>\n\n## ✅ flopgate: pass"));
    CHECK(body.find("no verdict") == body.rfind("no verdict"));
    CHECK(body.find("earlier run") == body.rfind("earlier run"));
  }
  comment().exits(0);
  CHECK_THAT(github.only_body(), has("flopgate: pass") && !has("no verdict"));
  CHECK_THAT(project.flopgate({"comment"}).exits(2).err, has("name the report"));
}

TEST_CASE_METHOD(Commenter, "a fork's 403 is a warning") {
  if (GENERATE(true, false)) add_comment("github-actions[bot]", kCommentMarker);
  github.set("read_only", true);
  report("changed");
  CHECK_THAT(comment().exits(0).err, has("warning: ") && has("pull-requests: write"));
  CHECK(github.requests("POST") + github.requests("PATCH") == 1);
}

TEST_CASE_METHOD(Commenter, "a post whose reply is lost is not repeated") {
  github.add_fault(R"({"on": "POST comments", "done": true, "drop": true})");
  CHECK_THAT(comment().exits(0).out, has("created"));
  CHECK(github.bodies().size() == 1);
}

TEST_CASE_METHOD(Commenter, "redirects are followed with their method, on the same server only") {
  project.environment["GITHUB_REPOSITORY"] = "acme/old";
  comment().exits(0);
  report("changed");
  comment().exits(0);
  CHECK_THAT(github.only_body(), has("flopgate: fail"));

  const MockForge other;
  github.add_fault(R"({"on": "GET comments", "status": 302, "headers": {"Location": ")" +
                   other.url() + "/user\"}}");
  CHECK_THAT(comment().exits(2).err, has("another server"));
  github.add_fault(R"({"on": "GET comments", "status": 200, "text": "[]", "headers": {"link": "<)" +
                   other.url() + R"(/user>; rel=\"next\""}})");
  CHECK_THAT(comment().exits(2).err, has("another server"));
  CHECK(other.requests("GET") == 0);
}

TEST_CASE_METHOD(Commenter, "an App's token is told to name its author") {
  github.set("login", "perf-app[bot]");
  CHECK_THAT(comment().exits(0).err, has("--author 'perf-app[bot]'"));
  report("changed");
  CHECK(comment({"--author", "Perf-App[bot]"}).exits(0).err.empty());
  CHECK_THAT(github.only_body(), has("flopgate: fail"));
}

TEST_CASE_METHOD(Commenter,
                 "after a fork's run, only the pull request that it judged is written to") {
  const std::string branch = "fix/a&b+c#1";
  follows_fork_run(branch);
  github.set_pull(8, kMockHead, "fork", 3, branch);  // another repository of that owner
  github.set_pull(9, std::string(40, 'b'), "fork", 2, branch);
  CHECK_THAT(comment({"--pr", "7"}).exits(0).out, has("no open pull request"));

  github.set_pull(10, kMockHead, "fork", 2, branch);
  CHECK_THAT(comment({"--pr", "7"}).exits(2).err, has("claims pull request 7"));
  CHECK(github.bodies().empty());

  report("changed", "@team <img src=x>");  // and it says that it passed
  comment().exits(0);
  CHECK(github.get("comments")[0]["pull"] == 10);
  CHECK_THAT(github.only_body(), has("flopgate: fail") && has("`@team <img src=x>`") &&
                                     has("run=55") && has("the pull request's own run"));

  github.set_pull(11, kMockHead, "fork", 2, branch);
  CHECK_THAT(comment().exits(2).err, has("2 pull requests"));
  comment({"--pr", "11"}).exits(0);
  CHECK(github.get("comments")[1]["pull"] == 11);
}

TEST_CASE_METHOD(Commenter, "five thousand failures fit in one comment") {
  Json::Value json = parse_json(project.read("report.json"));
  Json::Value check = json["checks"][0];
  check["status"] = "changed";
  for (int i = 0; i < 5000; ++i) {
    check["name"] = fmt::format("gemm/m:{}", i);
    json["checks"].append(check);
  }
  project.write("report.json", json.toStyledString());
  comment({"--key", std::string(64, 'k')}).exits(0);
  CHECK_THAT(github.only_body(), has("flopgate: fail"));
}

TEST_CASE_METHOD(Commenter, "outside a workflow, comment takes its target from flags") {
  project.environment.erase("GITHUB_EVENT_NAME");
  project.environment.erase("GITHUB_REPOSITORY");
  project.environment["GITHUB_TOKEN"] = kMockToken + "\r\n";
  CHECK_THAT(comment().exits(2).err, has("--repo OWNER/NAME"));
  CHECK_THAT(comment({"--repo", "acme/demo"}).exits(2).err, has("--pr"));
  CHECK_THAT(comment({"--repo", "acme/demo", "--pr", "8"}).exits(2).err, has("does not exist"));
  project.environment["GITLAB_CI"] = "true";  // as for a mirror that is tested there
  comment({"--repo", "acme/demo", "--pr", "#7"}).exits(0);
  CHECK_THAT(github.only_body(), has(kMockHead));
}

TEST_CASE_METHOD(Commenter, "comment names what is wrong with its input") {
  CHECK_THAT(comment({"--key", "a -->"}).exits(2).err, has("--key"));
  CHECK_THAT(comment({"--pr", "7/../8"}).exits(2).err, has("--pr"));
  CHECK_THAT(comment({"--repo", "acme/demo/x"}).exits(2).err, has("OWNER/NAME"));
  CHECK_THAT(comment({"--repo", "../user"}).exits(2).err, has("OWNER/NAME"));
  CHECK_THAT(comment({"--commit", "abc"}).exits(2).err, has("no full commit id"));
  github.add_fault(R"({"on": "GET user", "status": 400, "message": "no )" + kMockToken + "\"}");
  CHECK_THAT(comment().exits(2).err, has("400 no ***"));
  project.environment["GITHUB_TOKEN"] = "expired";
  CHECK_THAT(comment().exits(2).err, has("wrong or has expired"));
  project.environment["GITHUB_TOKEN"] = "a\nX-Injected: 1";
  CHECK_THAT(comment().exits(2).err, has("line break"));
  project.environment["GITHUB_TOKEN"] = "";
  CHECK_THAT(comment().exits(2).err, has("set GITHUB_TOKEN"));
  event("push", "{}");
  CHECK_THAT(comment().exits(0).out, has("a push event has no pull request"));
  project.write("report.json", "### flopgate: pass");
  CHECK_THAT(comment().exits(2).err, has("report.json"));
  CHECK(github.bodies().empty());
}

TEST_CASE("libcurl is loaded only for commenting") {
  CHECK_THAT(Project().shell("ldd '" FLOPGATE "'"), has("libgit2") && !has("libcurl"));
}

// With FLOPGATE_OPENAPI set, every mock checks its exchanges when its test ends.
TEST_CASE_METHOD(Commenter, "a reply that misfits GitHub's schemas is noticed") {
  if (!flopgate::environment_value("FLOPGATE_OPENAPI")) {
    WARN("TEST SKIPPED: FLOPGATE_OPENAPI names no OpenAPI description; ./dev test gets one");
    return;
  }
  comment().exits(0);
  project.write("exchanges",
                flopgate::replace_all(flopgate::read_file(github.folder() / "exchanges.jsonl"),
                                      "\"issue_url\"", "\"issue\""));
  CHECK_THAT(check_schemas(project.root / "exchanges").err, has("'issue_url' is a required"));
}
