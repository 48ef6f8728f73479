// A fault of the machine, or of the cache, is no broken main and never turns a failure into a pass.
#include <fmt/format.h>

#include "scenarios/support/project.hpp"

namespace {

// A build that runs `script` first. Its current folder tells the sides apart.
void build_after(const Project& project, const std::string& script) {
  project.write("first.sh", script + "\n");
  project.write("flopgate.toml",
                flopgate::replace_all(kCopyBench, "[\"", "['sh first.sh', \"") + kMainSuite);
}

void propose_slowdown(const Project& project) {
  project.cases("op;ms=1");
  project.commit();
  project.shell("git checkout -q -b change");
  project.cases("op;ms=3");
}

}  // namespace

TEST_CASE("a failure of any write, build or launch in turn lets no slowdown pass") {
  const std::string fault = GENERATE("write {}", "launch {}", "launch {}+");
  Project project;
  project.start("op;ms=1", "[[rule]]\nmatch = '*'\nwarm_up = '0s'");
  project.cases("op;ms=3");
  project.environment["FAULT_LOG"] = project.outside("struck");
  project.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  int call = 0;
  do {
    flopgate::remove_tree(project.environment["XDG_CACHE_HOME"]);
    flopgate::Command command = project.command({"check"});
    command.environment["LD_PRELOAD"] = FAULT_INJECTOR;
    command.environment["FAULT"] = fmt::format(fmt::runtime(fault), ++call);
    const flopgate::Finished check = flopgate::run(command);
    INFO(command.environment["FAULT"] << "\n" << check.out << check.err);
    REQUIRE((check.exit_status == 1 || check.exit_status == 2));
    if (check.exit_status == 2) {
      REQUIRE_THAT(check.err, has(fault.starts_with("write") ? "No space left" : "killed"));
    }
  } while (fs::remove(project.outside("struck")));
  CHECK(call > 25);
}

TEST_CASE("a base that the machine cannot build is an error with the cause") {
  const auto [how, cause] = GENERATE(
      std::pair{"echo 'ld: final link failed: No space left on device'; exit 1", "No space left"},
      std::pair{"echo 'c++: fatal error: Killed signal terminated program cc1plus'; exit 1",
                "Killed signal"},
      std::pair{"kill -9 $$", "was killed"},
      std::pair{"exit 1", "cannot even build the head a second time"});
  const Project project;
  build_after(project, fmt::format("case $PWD in */base/source) {};; esac", how));
  propose_slowdown(project);
  const Answer answer = project.check().exits(2);
  CHECK_THAT(answer.err, has(cause));
  CHECK_THAT(answer.err, has("this machine"));
}

TEST_CASE("a base that is killed is tried again, and is an error if it stays so") {
  const Project project;
  const std::string launches = ";launches=" + project.outside("launches").string();
  const auto [how, status] = GENERATE(
      std::pair{";killed;until=1", 1}, std::pair{";crash;until=2", 1}, std::pair{";killed", 2},
      std::pair{";crash;from=3", 2}, std::pair{";error=skip;from=3", 2});
  CAPTURE(how);
  project.start("op;ms=1" + launches + how, "allow_errors = ['skip']");
  project.cases("op;ms=3");
  const Answer answer = project.check().exits(status);
  if (status == 2) CHECK_THAT(answer.err, has("the base cannot be timed on this machine"));
}

TEST_CASE("a damaged build in the cache is not built upon") {
  const Project project;
  const std::string bench = "'" SCRIPTED_BENCH "'";
  const auto [keep, place] =
      GENERATE(std::pair{"{build}", "base/build"}, std::pair{"{shared}", "shared"});
  // As make would, it takes whatever is there to be up to date.
  project.write("flopgate.toml",
                fmt::format("[build]\ncommands = [\"test -e {0}/$(cat side) || cp {1} {0}/$(cat "
                            "side)\", 'cp {0}/$(cat side) {{build}}/bench']\n{2}",
                            keep, bench, kMainSuite));
  project.write("side", "old");
  propose_slowdown(project);
  project.write("side", "new");
  project.check().exits(1);
  project.shell(
      fmt::format("truncate -s 1000 \"$XDG_CACHE_HOME\"/flopgate/builds/*/{}/old", place));
  CHECK(project.check().exits(1).status_of("op") == "worse");
}

TEST_CASE("an executable that was swapped in the cache is not built upon") {
  const Project project;
  project.write("flopgate.toml",
                "[build]\ncommands = ['test -e {build}/bench || cp bench {build}']\n" + kMainSuite);
  const auto runs = [&](const std::string& cases) {
    project.write("bench", "#!/bin/sh\nexec '" SCRIPTED_BENCH "' " + cases + " \"$@\"\n");
    project.shell("chmod +x bench");
  };
  project.write("fast", "op;ms=1\n");
  project.write("slow", "op;ms=3\n");
  runs("fast");
  project.commit();
  runs("slow");
  project.check().exits(1);
  project.shell("cd \"$XDG_CACHE_HOME\"/flopgate/builds/*; cp -p base/build/bench head/build");
  project.check().exits(1);
}

TEST_CASE("running out of memory names the file") {
#ifdef __SANITIZE_ADDRESS__
  WARN("TEST SKIPPED: AddressSanitizer cannot start under a limit on memory");
#else
  const Project project;
  project.shell("truncate -s 900M huge.json; echo '{}' > small.json");
  CHECK_THAT(
      project.shell("ulimit -v 500000; '" FLOPGATE "' compare huge.json small.json 2>&1 || :"),
      has("ran out of memory while reading huge.json"));
#endif
}
