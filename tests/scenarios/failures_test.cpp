// Nothing that goes wrong may pass, and a broken main can be mended.
#include "scenarios/support/project.hpp"

TEST_CASE("a benchmark that errors, crashes, hangs or quits cannot be judged") {
  const Project project;
  project.start("op;work=1000\nfine;ms=1", "timeout = '2s'");
  const auto [fault, cause] =
      GENERATE(std::pair{"error=wrong answer", "wrong answer"},
               std::pair{"crash", "about to crash"}, std::pair{"crash", "signal 6"},
               std::pair{"hang", "timed out after 2 s"}, std::pair{"quit", "result"});
  project.cases(std::string("op;") + fault + "\nfine;ms=1");
  const Answer answer = project.check().exits(2);
  CHECK(answer.status_of("op") == "error");
  CHECK(answer.status_of("fine") == "same");
  CHECK_THAT(answer.err, has("op: ") && has(cause));
  CHECK_THAT(answer.markdown, has(cause));
  project.accept().exits(2);
}

TEST_CASE("an executable that is missing or cannot list its benchmarks cannot be judged") {
  const Project project;
  project.start("op;ms=1");
  project.cases("main;crash");
  CHECK_THAT(project.check().exits(2).err, has("bench could not list") && has("signal 6"));
  project.write("flopgate.toml", "[build]\ncommands = ['true']\n" + kMainSuite);
  CHECK_THAT(project.check().exits(2).err, has("no executable bench"));
}

TEST_CASE("a build that hangs meets its time limit") {
  const Project project;
  project.start("op;ms=1");
  project.write("flopgate.toml",
                "[build]\ncommands = ['sleep 500']\ntimeout = '1s'\n" + kMainSuite);
  CHECK_THAT(project.check().exits(2).err, has("timed out after the 1 s"));
}

TEST_CASE("the change that mends a base which does not run passes even when strict") {
  const Project project;
  project.start(GENERATE("op;crash", "op;error=wrong", "main;crash"));
  project.cases("op;work=1000");
  CHECK(project.check({"--strict"}).exits(0).status_of("op") == "inconclusive");
}

TEST_CASE("without a base the stored baselines alone judge") {
  const Project project;
  project.configure();
  project.cases("op;ms=1;flops=128\nother;ms=1");
  project.accept().exits(0);
  if (GENERATE(true, false)) project.commit();
  const Answer first = project.check({"--strict"}).exits(0);
  CHECK(first.status_of("op") == "inconclusive");
  CHECK(first.status_of("op", "claimed_flops") == "same");

  project.cases("op;ms=1;flops=129");
  project.shell("git add -A; git commit -q --amend -m first || git commit -q -m first");
  const Answer changed = project.check().exits(1);
  CHECK(changed.status_of("op", "claimed_flops") == "changed");
  CHECK(changed.status_of("other") == "removed");
}

TEST_CASE("nothing compared is never a pass") {
  const Project project;
  project.start("a;ms=1\nb;ms=1");
  project.cases("a;ms=1\nb;ms=1\nnew;ms=1");
  CHECK_THAT(project.check({"--filter", "a"}).exits(2).err, has("nearest is a/manual_time"));
  CHECK_THAT(project.check({"--suite", "main", "--suite", "mian"}).exits(2).err, has("mian"));
  CHECK_THAT(project.check({"--filter", "new*"}).exits(2).err, has("nothing was compared"));

  project.cases("x;ms=1\ny;ms=1");
  CHECK(project.check().exits(1).status_of("a") == "removed");
  project.cases("");
  CHECK(project.check().exits(1).status_of("b") == "removed");
  project.cases("x;ms=1\ny;ms=1");
  project.accept({"--drop", "*"}).exits(0);
  CHECK_THAT(project.check().exits(2).err, has("alias"));
}

TEST_CASE("a misspelt key is named with its file, its line and the nearest valid one") {
  const Project project;
  project.start("op;ms=1");
  project.configure("[time]\ntolerence = '5%'");
  CHECK_THAT(project.check().exits(2).err,
             has("flopgate.toml:7") && has("'tolerence'") && has("'tolerance'"));
}

TEST_CASE("mistakes on the command line exit 2 and say what is wrong") {
  Project project;
  CHECK_THAT(project.flopgate({}).exits(2).err, has("name a command"));
  CHECK_THAT(project.flopgate({"chek"}).exits(2).err, has("'check'"));
  CHECK_THAT(project.flopgate({"check", "--bse", "x"}).exits(2).err, has("--bse"));
  CHECK_THAT(project.flopgate({"check", "--base", ""}).exits(2).err, has("--base"));
  CHECK_THAT(project.flopgate({"check", "--against", "x"}).exits(2).err, has("stored"));
  CHECK_THAT(project.flopgate({"check", "--json", "."}).exits(2).err, has("cannot write"));
  CHECK_THAT(project.flopgate({"check", "--json", "flopgate.toml"}).exits(2).err, has("overwrite"));
  CHECK_THAT(project.flopgate({"check", "--help"}).exits(0).out, has("--filter"));
  CHECK_THAT(project.check().exits(2).err, has("no flopgate.toml"));
  project.start("op;ms=1");
  CHECK_THAT(project.check({"--base", "nowhere"}).exits(2).err, has("nowhere"));
  project.root = project.outside("");
  CHECK_THAT(project.check().exits(2).err, has("git working tree"));
}

TEST_CASE("a report on standard output is all that goes there") {
  const Project project;
  project.start("op;ms=1");
  project.cases("op;ms=2");
  const Answer answer = project.flopgate({"check", "--json", "-"}).exits(1);
  CHECK(answer.out.starts_with("{"));
  CHECK(parse_json(answer.out)["verdict"] == "fail");
  CHECK_THAT(answer.err, has("building the head") && has("FAIL") && !has("\x1b") && !has("\r"));
  CHECK_THAT(project.flopgate({"check", "--json", "/dev/full"}).exits(2).err, has("/dev/full"));
}

TEST_CASE("a base that fails to build only once excuses nothing") {
  const Project project;
  project.write(
      "flopgate.toml",
      flopgate::replace_all(kCopyBench, "[\"", "['test ! -e flaky || ! mkdir {shared}/once', \"") +
          kMainSuite);
  project.cases("op;ms=1");
  project.write("flaky", "");
  project.commit();
  project.shell("rm flaky");
  project.cases("op;ms=2");
  CHECK(project.check().exits(1).status_of("op") == "worse");
}

TEST_CASE("one executable that is broken at the base excuses no other") {
  const Project project;
  project.write("a_bench", "#!/bin/sh\nexec '" SCRIPTED_BENCH "' \"$@\"\n");
  project.write("z_bench", "#!/bin/sh\nexit 1\n");
  project.write("flopgate.toml", "[[suite]]\nname = 'all'\nexecutable = '*_bench'\n");
  project.cases("op;ms=1");
  project.shell("chmod +x *_bench");
  project.commit();
  project.shell("rm z_bench");
  project.cases("op;ms=2");
  CHECK(project.check().exits(1).status_of("op") == "worse");
}

TEST_CASE("two sides that would run one built file are refused") {
  const Project project;
  const std::string place = GENERATE("{shared}", "{repo}", "{repo}/..");
  project.write("flopgate.toml", flopgate::replace_all(kCopyBench + kMainSuite, "{build}", place));
  project.cases("op;ms=1");
  project.commit();
  project.write("notes", "harmless");
  CHECK_THAT(project.check().exits(2).err, has("would both run") && has("{build}"));
}

TEST_CASE("a benchmark that already fails at the base may be set aside by the head") {
  const Project project;
  project.start("op;ms=1\navx;error=unsupported");
  project.write("notes", "harmless");
  project.check().exits(2);
  project.configure(GENERATE("exclude = ['avx']", "allow_errors = ['unsupported']"));
  CHECK(project.check().exits(0).status_of("avx") == "skipped");
}
