// Checks that overlap or are cut short.
#include <chrono>
#include <csignal>
#include <thread>

#include "scenarios/support/project.hpp"

namespace {

template <typename Condition>
void await(Condition holds) {
  for (int tries = 0; tries < 6000 && !holds(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  REQUIRE(holds());
}

// The processes whose current folder is below `folder`, as all of a check's children's is.
std::size_t processes_below(const fs::path& folder) {
  std::size_t count = 0;
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    std::error_code gone;
    if (fs::read_symlink(process / "cwd", gone).string().starts_with(folder.string())) ++count;
  }
  return count;
}

// A check in the background, whose process id and standard error can be read while it runs.
flopgate::Command background_check(const Project& project, const std::string& name) {
  flopgate::Command command = project.command({"check", "--json", project.outside(name + ".json")});
  command.arguments.insert(
      command.arguments.begin(),
      {"sh", "-c", R"(echo $$ > "$0.pid"; exec "$@" 2> "$0.err")", project.outside(name)});
  return command;
}

void await_progress(const Project& project, const std::string& name, const std::string& words) {
  await([&] {
    return flopgate::contains(flopgate::try_read_file(project.outside(name + ".err")).value_or(""),
                              words);
  });
}

void signal_check(const Project& project, const std::string& name, int signal) {
  REQUIRE(kill(std::stoi(project.read("../" + name + ".pid")), signal) == 0);
}

}  // namespace

TEST_CASE("two checks at once each give their own verdict") {
  const Project project;
  project.start("op;work=50000");
  project.cases("op;work=100000");
  project.commit();
  project.cases("op;work=50000");
  flopgate::Process slower(project.command({"check", "--head", "HEAD"}));
  flopgate::Process same(project.command({"check"}));
  CHECK(slower.wait().exit_status == 1);
  CHECK(same.wait().exit_status == 0);
}

TEST_CASE("a signal at any stage leaves no child running and the next check works") {
  const Project project;
  project.start("op;ms=1");
  const std::string reached = project.outside("reached");
  const int signal = GENERATE(SIGINT, SIGTERM);
  std::string stage;
  SECTION("checking out") {
    project.write(".git/info/attributes", "cases.txt filter=slow\n");
    project.shell("git config filter.slow.smudge 'touch " + reached + "; sleep 500'");
  }
  SECTION("building, with a job that left its process group") {
    project.write("flopgate.toml", "[build]\ncommands = ['setsid sleep 500 & touch " + reached +
                                       "; sleep 500']\n" + kMainSuite);
  }
  SECTION("listing") {
    project.cases("main;hang;touch=" + reached);
  }
  SECTION("running") {
    project.cases("op;ms=1;hang;touch=" + reached);
  }
  SECTION("timing") {
    project.cases("op;ms=2;sleep_us=50000;touch=" + reached);
    stage = "timing";
  }
  project.commit();

  flopgate::Process check(background_check(project, "stopped"));
  await([&] { return fs::exists(reached); });
  await_progress(project, "stopped", stage);
  signal_check(project, "stopped", signal);
  CHECK_THAT(check.wait().failure, has("signal " + std::to_string(signal)));
  CHECK(processes_below(project.outside("")) == 0);
  CHECK(parse_json(project.read("../stopped.json"))["verdict"] == "error");

  project.shell("rm -f .git/info/attributes; git checkout -q main -- .");
  project.check().exits(0);
}

TEST_CASE("a check waits for another, can be stopped while it does, and outlives its kill") {
  const Project project;
  project.start("op;ms=1");
  project.cases("op;ms=1;hang;touch=" + project.outside("reached").string());
  project.write("../first.json", "an old verdict");
  flopgate::Process first(background_check(project, "first"));
  await([&] { return fs::exists(project.outside("reached")); });

  flopgate::Process second(background_check(project, "second"));
  await_progress(project, "second", "waiting for another flopgate");
  signal_check(project, "second", SIGINT);
  CHECK_THAT(second.wait().failure, has("signal 2"));

  signal_check(project, "first", SIGKILL);
  first.wait();
  await([&] { return processes_below(project.outside("")) == 0; });
  CHECK(project.read("../first.json").empty());
  project.cases("op;ms=2");
  project.check().exits(1);
}

TEST_CASE("after a kill, no job of the build lives on to write into the next check's") {
  const Project project;
  project.start("op;ms=1");
  project.write("flopgate.toml",
                "[build]\ncommands = ['setsid sleep 500 &', '(setsid env -i sleep 500 &); touch "
                "{repo}/../reached; sleep 500']\n" +
                    kMainSuite);
  flopgate::Process killed(background_check(project, "killed"));
  await([&] { return fs::exists(project.outside("reached")); });
  signal_check(project, "killed", SIGKILL);
  project.shell("flock -w 60 \"$XDG_CACHE_HOME/flopgate/lock\" true");
  CHECK(processes_below(project.environment.at("XDG_CACHE_HOME")) == 0);
}
