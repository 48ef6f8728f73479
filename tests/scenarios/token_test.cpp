// Private repositories, and what a pull request's build can see of their credentials.
#include <fmt/format.h>
#include <unistd.h>

#include "scenarios/support/hosted.hpp"

namespace {

// The head's build writes down its environment, flopgate's, and git's configuration.
void open_recording_request(Hosted& hosted) {
  hosted.author.start("op;ms=1");
  hosted.author.write("record.sh", R"(env; cat /proc/"$1"/environ /proc/"$1"/cmdline
    git config --list; cd "$2"; git config --list; git submodule foreach git config --list
    echo recorded)");
  hosted.commit("flopgate.toml",
                fmt::format("[build]\ncommands = [\"cp '{}' {{build}}/bench\", "
                            "\"sh record.sh $PPID {{repo}} > '{}'\"]\n{}",
                            SCRIPTED_BENCH, hosted.job.outside("seen").string(), kMainSuite));
  hosted.server.is_private = true;
}

void add_library(const Hosted& hosted) {
  hosted.author.shell(
      "git init -q ../library; cd ../library; echo 'op;ms=1' > cases.txt; git add -A;"
      "git commit -qm a; cd ../project; git submodule -q add ../library library");
}

void check_no_token_was_seen(const Hosted& hosted, const Answer& answer) {
  const std::string seen = flopgate::read_file(hosted.job.outside("seen"));
  REQUIRE(seen.ends_with("recorded\n"));
  for (const std::string& text : {seen, answer.out, answer.err, answer.markdown}) {
    CHECK(!flopgate::contains(text, GitServer::kToken));
    CHECK(!flopgate::contains(text, GitServer::kEncodedToken));
  }
}

}  // namespace

TEST_CASE("a private repository is checked with no token once fetch has had it") {
  Hosted hosted;
  open_recording_request(hosted);
  hosted.fetch_options = GENERATE("", "--filter=blob:none");
  hosted.pull_request("change");
  CHECK_THAT(hosted.job.check().exits(2).err, has("run flopgate fetch with GITHUB_TOKEN"));

  hosted.fetch().exits(0);
  CHECK(!fs::exists(hosted.job.outside("seen")));
  CHECK(hosted.job
            .shell(fmt::format("grep -rlF -e {} -e {} .git || true", GitServer::kToken,
                               GitServer::kEncodedToken))
            .empty());
  const Answer answer = hosted.job.check().exits(0);
  CHECK(answer.status_of("op") == "same");
  CHECK(answer.report["notes"].empty());
  check_no_token_was_seen(hosted, answer);
}

TEST_CASE("a token given to check itself is used, withheld from the build, and advised against") {
  Hosted hosted;
  open_recording_request(hosted);
  hosted.pull_request("change");
  hosted.job.environment[GENERATE("GITHUB_TOKEN", "GH_TOKEN")] = GitServer::kToken;
  const Answer answer = hosted.job.check().exits(0);
  check_no_token_was_seen(hosted, answer);
  CHECK_THAT(answer.out, has("this step has a token"));
  // Root can read flopgate's environment, so there the record must hold what is left of it.
  const std::string seen = flopgate::read_file(hosted.job.outside("seen"));
  if (geteuid() == 0) CHECK(flopgate::contains(seen, std::string("\0GITHUB_SHA=", 12)));
}

TEST_CASE("persisted credentials are used, set aside while the build runs, and put back") {
  Hosted hosted;
  add_library(hosted);
  open_recording_request(hosted);
  hosted.publish({"library"});
  hosted.pull_request("change");
  const std::string header = fmt::format("http.{}/.extraheader 'AUTHORIZATION: basic {}'",
                                         hosted.server.url(), GitServer::kEncodedToken);
  SECTION("in the repository and its submodules, as checkout 4 and 5 leave them") {
    hosted.job.shell("git config " + header + "; git -C library config " + header);
    hosted.fetch({"--base", "origin/main"}).exits(0);  // with one header, not two
  }
  SECTION("in an included file, as checkout 6 does") {
    hosted.job.shell("git config --file ../credentials " + header +
                     R"(; git config "includeIf.gitdir:$PWD/.git.path" "$PWD/../credentials")");
  }
  SECTION("in the URL") {
    hosted.job.shell(
        fmt::format("git remote set-url origin http://x-access-token:{}@{}/acme/project",
                    GitServer::kToken, hosted.server.url().substr(7)));
  }
  const std::string configuration = "git config --list; git -C library config --list";
  const std::string before = hosted.job.shell(configuration);
  const Answer answer = hosted.job.check().exits(0);
  check_no_token_was_seen(hosted, answer);
  CHECK_THAT(answer.out, has("set aside") && has("persist-credentials: false"));
  CHECK(hosted.job.shell(configuration) == before);
}

TEST_CASE("the token goes to the workflow's server alone") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  hosted.commit("file", "1");
  hosted.pull_request("change");
  const GitServer mirror(hosted.author.outside("server"), hosted.author.environment);
  hosted.job.shell("git remote set-url origin " + mirror.url() + "/acme/project");
  CHECK_THAT(hosted.fetch().exits(0).out, has(hosted.id("main")));
  CHECK(mirror.authorised_requests == 0);
}

TEST_CASE("fetch gets the base's commit of a private submodule") {
  Hosted hosted;
  add_library(hosted);
  hosted.author.start("", "args = ['library/cases.txt']");
  SECTION("that the change moves") {
    hosted.author.shell(
        "cd ../library; echo 'op;ms=2' > cases.txt; git commit -qam b; cd ../project;"
        "git -C library pull -q");
  }
  SECTION("that the change removes") {
    hosted.author.shell("git rm -qf library");
    hosted.author.configure();
    hosted.author.cases("op;ms=2");
  }
  hosted.author.commit();
  hosted.server.is_private = true;
  hosted.publish({"library"});
  hosted.pull_request("change");
  CHECK(hosted.fetch().exits(0).err.empty());
  CHECK(hosted.job.check().exits(1).find("op")["ratio"].asDouble() == Approx(2));
}

TEST_CASE("fetch gets the reference for drift") {
  Hosted hosted;
  hosted.author.start("op;ms=1");
  hosted.author.cases("op;ms=2");
  hosted.author.accept({"--reference", "main"}).exits(0);
  hosted.author.merge();
  hosted.commit("file", "1");
  hosted.server.is_private = true;
  hosted.fetch_options = "--filter=blob:none";
  hosted.pull_request("change");
  hosted.fetch().exits(0);
  CHECK(hosted.job.check().exits(0).find("op", "drift")["ratio"].asDouble() == Approx(2));
}
