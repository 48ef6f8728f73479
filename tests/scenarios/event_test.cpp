// Finding the base in a workflow, from shallow checkouts of a real server.
#include <fmt/format.h>

#include "scenarios/support/hosted.hpp"
#include "support/random.hpp"

namespace {

// What `fetch` finds on a private server, which it must find again with no token.
std::string base_found(Hosted& hosted) {
  hosted.server.is_private = true;
  const std::string line = hosted.fetch().exits(0).out;
  CHECK(hosted.job.flopgate({"fetch"}).exits(0).out == line);
  return line.starts_with("the base is ") ? flopgate::split(line, ' ').at(3) : "none";
}

void push(Hosted& hosted, const std::string& branch, const std::string& before,
          const std::string& more = "") {
  hosted.start("push", "refs/heads/" + branch, hosted.id(branch),
               fmt::format(R"({}"before": "{}")", more, before));
}

void add_commits(const Hosted& hosted, int count) {
  hosted.author.shell(
      fmt::format("for i in $(seq {}); do git commit -q --allow-empty -m \"$$ $i\"; done", count));
}

const std::string kNoCommit(40, '0');

}  // namespace

TEST_CASE("a pull request is not blamed for what main did after the event's base") {
  Hosted hosted;
  hosted.author.start("op;ms=1\n\n\nother;ms=1");
  const std::string stale = hosted.id("main");
  hosted.commit("cases.txt", "op;ms=1\n\n\nother;ms=2");
  hosted.author.shell("git checkout -q main");
  const std::string main = hosted.commit("cases.txt", "op;ms=3\n\n\nother;ms=1");
  hosted.pull_request("change", "main", stale);
  hosted.job.write("left-by-an-earlier-step", "");

  const Answer answer = hosted.job.check().exits(1);
  CHECK(answer.report["base"]["commit"] == main);
  CHECK(answer.status_of("op") == "same");
  CHECK(answer.status_of("other") == "worse");
  CHECK(hosted.job.shell("git rev-list --count --all") == "1\n");
}

TEST_CASE("a stacked pull request has the other's branch as its base, in its advice too") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  const std::string lower = hosted.commit("cases.txt", "op;ms=2");
  hosted.author.shell("git checkout -q -b upper");
  hosted.commit("cases.txt", "op;ms=3");
  hosted.pull_request("upper", "change");
  CHECK(base_found(hosted) == lower);
  const Json::Value check = hosted.job.check().exits(1).find("op");
  CHECK(check["ratio"].asDouble() == Approx(1.5));
  CHECK_THAT(check["next"][0]["command"].asString(), has("check --base " + lower));
}

TEST_CASE("with the pull request's head checked out, the base is the merge base") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  std::string expected = hosted.id("main");
  add_commits(hosted, 40);
  hosted.author.shell("git checkout -q main");
  add_commits(hosted, 40);
  SECTION("beyond the first deepening") {}
  SECTION("where the author has merged main") {
    expected = hosted.id("main~2");
    hosted.author.shell("git checkout -q change; git merge -q --no-ff -m sync main~2");
  }
  hosted.pull_request("change");
  hosted.check_out(hosted.id("change"));
  CHECK(base_found(hosted) == expected);
}

TEST_CASE("a shallow clone finds the merge base that a complete one does") {
  const unsigned seed = GENERATE(1U, 2U, 3U);
  Random random(seed);
  // Two branches that merge each other at random, one of them with a second root.
  std::string stream;
  std::array<int, 2> tips = {1, 1};
  for (int mark = 1; mark <= 300; ++mark) {
    const std::size_t side = mark > 2 && random.chance(0.5) ? 1 : 0;
    stream += fmt::format("commit refs/heads/{}\nmark :{}\ncommitter t <t@t> {} +0000\ndata 0\n",
                          mark == 2 ? "orphan" : (side == 0 ? "main" : "change"), mark, mark);
    if (mark <= 2) continue;
    stream += fmt::format("from :{}\n", std::exchange(tips.at(side), mark));
    if (mark < 150 && random.chance(0.1)) stream += fmt::format("merge :{}\n", tips.at(1 - side));
    if (mark == 280) stream += "merge :2\n";
  }
  Hosted hosted;
  flopgate::write_file(hosted.author.outside("stream"), stream);
  hosted.author.shell("git fast-import --quiet < ../stream");
  push(hosted, "change", kNoCommit);
  CHECK(base_found(hosted) + "\n" == hosted.author.shell("git merge-base main change"));
}

TEST_CASE("a push of the first commit has no base") {
  Hosted hosted;
  hosted.commit("file", "1");
  push(hosted, "main", kNoCommit);
  CHECK(base_found(hosted) == "none");
}

TEST_CASE("a push is held against what was there before it") {
  Hosted hosted;
  const std::string first = hosted.commit("file", "1");
  const std::string before = hosted.commit("file", "2");
  SECTION("several commits at once") {
    add_commits(hosted, 3);
    push(hosted, "main", before);
    CHECK(base_found(hosted) == before);
  }
  SECTION("another branch, new or not, against where it forks") {
    hosted.author.shell("git checkout -q -b topic");
    add_commits(hosted, 3);
    push(hosted, "topic", GENERATE(true, false) ? kNoCommit : hosted.id("topic~1"));
    CHECK(base_found(hosted) == before);
  }
  SECTION("a force push, against the last commit that it kept") {
    hosted.publish();
    hosted.author.shell("git reset -q --hard HEAD~1");
    const std::string pushed = hosted.commit("file", "3");
    add_commits(hosted, 2);
    const bool is_collected = GENERATE(false, true);
    push(hosted, "main", is_collected ? std::string(40, 'a') : before,
         fmt::format(R"("forced": true, "commits": [{{"id": "{}"}}], )", pushed));
    CHECK(base_found(hosted) == first);
  }
}

TEST_CASE("a merge group is held against the queue's base") {
  Hosted hosted;
  hosted.commit("file", "1");
  hosted.author.shell("git checkout -q -b queue");
  const std::string ahead = hosted.commit("file", "2");
  add_commits(hosted, 2);
  hosted.start(
      "merge_group", "refs/heads/queue", hosted.id("queue"),
      fmt::format(R"("merge_group": {{"base_sha": "{}", "base_ref": "refs/heads/main"}})", ahead));
  CHECK(base_found(hosted) == ahead);
}

TEST_CASE("a base that is named is fetched, and a complete clone stays complete") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  const std::string oldest = hosted.id("main");
  hosted.author.shell("git checkout -q main");
  add_commits(hosted, 2);
  hosted.author.shell("git tag -a -m v1 v1 main~1");
  push(hosted, "main", hosted.id("main~1"));
  hosted.server.is_private = true;
  for (const std::string& name : Strings{oldest, "origin/change", "change", "v1~1", "HEAD~2"}) {
    hosted.check_out(hosted.id("main"));
    CHECK_THAT(hosted.fetch({"--base", name}).exits(0).out, has(oldest));
    CHECK_THAT(hosted.job.flopgate({"fetch", "--base", name}).exits(0).out, has(oldest));
  }
  CHECK_THAT(hosted.fetch({"--base", "v2"}).exits(2).err, has("--base v2: this repository has no"));
  hosted.server.is_private = false;

  hosted.job.shell("if [ -f .git/shallow ]; then git fetch -q --unshallow; fi");
  const std::string later = hosted.commit("file", "1");
  hosted.publish();
  CHECK_THAT(hosted.fetch({"--base", later}).exits(0).out, has(later));
  CHECK(hosted.job.shell("git rev-parse --is-shallow-repository") == "false\n");
}

TEST_CASE("outside a workflow, fetch prepares a shallow clone for check") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  hosted.commit("cases.txt", "op;ms=2");
  add_commits(hosted, 2);
  hosted.publish();
  hosted.check_out(hosted.id("change"));
  CHECK_THAT(hosted.job.check().exits(2).err, has("flopgate fetch"));
  hosted.job.flopgate({"fetch"}).exits(0);
  CHECK(hosted.job.check().exits(1).report["base"]["commit"] == hosted.id("main"));
}

TEST_CASE("an event that cannot give a base is an error") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  hosted.commit("file", "1");
  hosted.pull_request("change");
  const auto refusal = [&] { return hosted.job.check().exits(2).err; };
  SECTION("pull_request_target") {
    hosted.job.environment["GITHUB_EVENT_NAME"] = "pull_request_target";
    CHECK_THAT(refusal(), has("run on pull_request"));
    CHECK_THAT(hosted.job.check({"--base", "HEAD"}).exits(2).err, has("run on pull_request"));
  }
  SECTION("a checkout of the target branch") {
    hosted.check_out(hosted.id("main"));
    CHECK_THAT(refusal(), has("the head is a commit of main") && !has("cannot fetch"));
    hosted.start("merge_group", "refs/heads/queue", hosted.id("change"),
                 fmt::format(R"("merge_group": {{"base_sha": "{}"}})", hosted.id("main")));
    hosted.check_out(hosted.id("main"));
    CHECK_THAT(refusal(), has("the head is a commit of main"));
  }
  SECTION("a damaged payload") {
    flopgate::write_file(hosted.job.outside("event.json"), "{");
    CHECK_THAT(refusal(), has("GITHUB_EVENT_PATH is no JSON"));
  }
  SECTION("an option in place of a commit") {
    push(hosted, "main", "--depth=1");
    CHECK_THAT(refusal(), has("before is no full commit id"));
  }
}

TEST_CASE("an event about another repository is ignored") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  hosted.commit("file", "1");
  hosted.pull_request("change");
  Project other("other");
  other.start("another;ms=1");
  other.cases("another;ms=2");
  other.environment = hosted.job.environment;
  CHECK(other.check().exits(1).status_of("another") == "worse");
}
