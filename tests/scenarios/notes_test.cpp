// Records among several writers. Importing makes them without measuring.
#include <list>
#include <thread>

#include "scenarios/support/recorded.hpp"

namespace {

void import_time(const Project& project, const std::string& revision, double microseconds) {
  flopgate::write_file(project.outside("result.json"), result_file(microseconds));
  project.flopgate({"record", revision, "--import", project.outside("result.json")}).exits(0);
}

// Two commits, a remote, and the clones "one" and "two".
struct SharedProject : Project {
  SharedProject() {
    commit();
    commit();
    shell(
        "git clone -q --bare . ../remote; cd ..; git clone -q remote one; git clone -q remote two");
  }
  const Project& in(const std::string& clone) {
    root = outside(clone);
    return *this;
  }
};

}  // namespace

TEST_CASE("notes: twelve writers at once leave twelve records on one commit") {
  const bool share_a_clone = GENERATE(false, true);
  SharedProject project;
  flopgate::write_file(project.outside("gitconfig"), "[user]\nuseConfigOnly = true\n");
  std::list<flopgate::Process> writers;
  for (int i = 1; i <= 12; ++i) {
    const std::string file = project.outside(fmt::format("{}.json", i));
    flopgate::write_file(file, result_file(i));
    const std::string enter =
        share_a_clone ? "cd one"
                      : fmt::format("git clone -q --depth 1 file://$PWD/remote {0}; cd ./{0}", i);
    writers.emplace_back(flopgate::Command{
        {"sh", "-ec", enter + R"(; "$0" record HEAD --import "$1"; "$0" notes push)", FLOPGATE,
         file},
        project.outside(""),
        project.environment});
  }
  for (flopgate::Process& writer : writers) {
    const flopgate::Finished finished = writer.wait();
    INFO(finished.err);
    CHECK(finished.ok());
  }
  CHECK(records_on(project.in("remote")).size() == 12);
  project.shell("git fsck --strict 2>&1");
}

TEST_CASE("notes: a kill at any moment loses nothing that was stored") {
  SharedProject project;
  const flopgate::Stopwatch whole;
  import_time(project, "HEAD", 100);
  const std::chrono::duration<double> step(whole.seconds() / 16);
  for (int i = 1; i <= 20; ++i) {
    const std::string stored = note_on(project);
    flopgate::write_file(project.outside("result.json"), result_file(i));
    {
      const flopgate::Process killed(
          project.command({"record", "HEAD", "--import", project.outside("result.json")}));
      std::this_thread::sleep_for(i * step);
    }
    REQUIRE(note_on(project).starts_with(stored));
  }
  import_time(project, "HEAD", 200);
  CHECK(json_of(project, {"history"})["notes"].empty());
  project.shell("git fsck --strict 2>&1");
}

TEST_CASE("notes: fetching keeps both sides' records and removals, even of absent commits") {
  SharedProject project;
  CHECK_THAT(project.in("one").flopgate({"notes", "fetch"}).exits(0).out, has("no notes"));
  CHECK_THAT(project.flopgate({"notes", "push"}).exits(0).out, has("nothing to push"));
  import_time(project, "HEAD^", 1);
  project.flopgate({"notes", "push"}).exits(0);
  project.in("two").flopgate({"notes", "fetch"}).exits(0);
  project.shell(
      "git notes --ref flopgate remove HEAD^ 2>&1;"
      "git config --add remote.origin.fetch '+refs/notes/*:refs/notes/*'");
  import_time(project, "HEAD", 2);
  import_time(project.in("one"), "HEAD", 3);
  project.commit();
  const std::string unpushed = project.id();
  import_time(project, "HEAD", 4);
  project.flopgate({"notes", "push"}).exits(0);

  project.in("two").flopgate({"notes", "fetch"}).exits(0);
  CHECK(records_on(project).size() == 2);
  CHECK(records_on(project, unpushed).size() == 1);
  CHECK(note_on(project, "HEAD^").empty());
}

TEST_CASE("notes: one of a newer format is never overwritten") {
  const std::string newer = GENERATE("{\"format\":2,\"new\":true}\n", "{\n  \"format\": 2\n}\n");
  SharedProject project;
  put_note(project.in("one"), "HEAD", newer);
  flopgate::write_file(project.outside("result.json"), result_file(1));
  for (const Strings& arguments :
       {Strings{"record"}, {"record", "HEAD", "--import", project.outside("result.json")}}) {
    CHECK_THAT(project.flopgate(arguments).exits(2).err, has("newer format"));
  }
  project.flopgate({"notes", "push"}).exits(0);

  import_time(project.in("two"), "HEAD", 1);
  import_time(project, "HEAD^", 1);
  CHECK_THAT(project.flopgate({"notes", "push"}).exits(0).err, has("newer format"));
  CHECK_THAT(project.flopgate({"history"}).exits(0).out, has(project.id() + " is of a newer"));
  CHECK(note_on(project.in("remote")) == newer);
  CHECK(records_on(project, "HEAD^").size() == 1);
}

TEST_CASE("notes: a damaged one is named and skipped, and keeps its bytes") {
  SharedProject project;
  import_time(project, "HEAD^", 1);
  const std::string cut = note_on(project, "HEAD^").substr(0, 60);
  put_note(project, "HEAD", cut);
  const Json::Value history = json_of(project, {"history"});
  CHECK_THAT(history["notes"][0].asString(), has(project.id() + " is damaged"));
  CHECK(history["benchmarks"][0]["points"]["time"].size() == 1);

  import_time(project, "HEAD", 2);
  CHECK(note_on(project).starts_with(std::string(flopgate::trim(cut))));
  CHECK(json_of(project, {"history"})["benchmarks"][0]["points"]["time"].size() == 2);
}

TEST_CASE("notes: a push that the remote refuses is an error, and loses nothing") {
  SharedProject project;
  project.shell("git -C ../remote config receive.hideRefs refs/notes");
  import_time(project.in("one"), "HEAD", 1);
  CHECK_THAT(project.flopgate({"notes", "push"}).exits(2).err, has("were not pushed"));
  CHECK_THAT(project.flopgate({"notes", "fetch", "nowhere"}).exits(2).err, has("nowhere"));
  CHECK(records_on(project).size() == 1);
}
