// The choice of a timing method, its blind spots, and benchmarks that are awkward to time.
#include "os/machine.hpp"
#include "scenarios/support/project.hpp"

namespace {

// The only check of a change from one case to another.
Json::Value judge_change(const std::string& base, const std::string& head,
                         const std::string& more = "") {
  const Project project;
  project.start(base, more);
  project.cases(head);
  project.write("notes", "a change");
  const Json::Value checks = project.check().report["checks"];
  UNSCOPED_INFO(checks);
  REQUIRE(checks.size() == 1);
  return checks[0];
}

}  // namespace

TEST_CASE("one busy thread shares a core, others alternate, and a rule can force either") {
  const auto method = [](const std::string& line, const std::string& rule = "auto") {
    return judge_change(
        line, line, "[[rule]]\nmatch = '*'\ntolerance = '300%'\nmethod = '" + rule + "'")["method"];
  };
  CHECK(method("op;work=20000") == "shared-core");
  CHECK(method("op;work=20000", "alternating") == "alternating");
  CHECK(method("op;work=20000;sleep_us=100") == "alternating");
  CHECK(method("op;work=20000;sleep_us=100", "shared-core") == "shared-core");
  CHECK(method("op;work=200000;helper_work=100000") == "alternating");
  CHECK(method("op;work=20000;threads=2") == "alternating");
  CHECK(method("op;ms=1") == "alternating");
}

TEST_CASE("a head that sleeps is worse") {
  CHECK(judge_change("op;work=200000", "op;work=200000;sleep_us=500")["status"] == "worse");
}

TEST_CASE("a head that runs on one thread what the base ran on two is worse") {
  if (flopgate::usable_cores() < 2) {
    WARN("TEST SKIPPED: it needs two cores");
    return;
  }
  CHECK(judge_change("op;work=3000000;helper_work=3000000", "op;work=6000000")["status"] ==
        "worse");
}

TEST_CASE("a head whose working set outgrows the cache is worse") {
  CHECK(judge_change("op;bytes=16384", "op;bytes=16777216")["status"] == "worse");
}

TEST_CASE("a head that is slower behind a slow first iteration is worse") {
  const Json::Value check =
      judge_change("op;work=200000;first_work=30000000", "op;work=300000;first_work=30000000");
  CHECK(check["status"] == "worse");
  CHECK(check["ratio"].asDouble() == Approx(1.5).margin(0.2));
}

TEST_CASE("a head that pays a cost only in every eighth iteration is worse") {
  const std::string threads = GENERATE("", ";helper_work=1000");
  CHECK(judge_change("op;work=2000000" + threads,
                     "op;work=2000000;every_eighth=12000000" + threads)["status"] == "worse");
}

TEST_CASE("awkward benchmarks are timed") {
  const std::string how = GENERATE(";min_time=0.03", ";iterations=50", ";repetitions=2",
                                   ";repetitions=2;aggregates_only", ";threads=2", ";real_time",
                                   ";paused_work=60000", "\nmain;sleep_us=100000");
  CAPTURE(how);
  const Json::Value check = judge_change("op;work=20000" + how, "op;work=40000" + how);
  CHECK(check["status"] == "worse");
  CHECK(check["ratio"].asDouble() == Approx(2).margin(0.5));
}

TEST_CASE("iterations of nanoseconds and of ten seconds are timed") {
  CHECK(judge_change("op", "op;work=30")["status"] == "worse");
  CHECK(judge_change("op;ms=10000", "op;ms=11000")["ratio"].asDouble() == Approx(1.1));
}

TEST_CASE("sides that cannot run at once are timed in turn") {
  const TemporaryFolder folder;
  const std::string lock = ";lock=" + (folder.path() / "lock").string();
  const Json::Value check = judge_change("op;work=20000" + lock, "op;work=40000" + lock);
  CHECK(check["status"] == "worse");
  CHECK(check["method"] == "alternating");
}

TEST_CASE("identical executables count as untouched, and get a short sample") {
  const Project project;
  project.start("op;ms=1");
  project.write("notes", "harmless");
  const Strings saving = {"--evidence", "../evidence.json"};
  const std::string untouched = R"("is_touched":false)";
  CHECK(project.check(saving).exits(0).find("op")["samples"].asInt() == 6);
  CHECK_THAT(project.read(saving[1]), has(untouched));
  project.write("run", "#!/bin/sh\nexec '" SCRIPTED_BENCH "' \"$@\"\n");
  project.write("flopgate.toml",
                "[build]\ncommands = ['install run {build}/bench']\n" + kMainSuite);
  project.check(saving).exits(0);
  CHECK_THAT(project.read(saving[1]), !has(untouched));
}

TEST_CASE(
    "out of budget, a slight slowdown is inconclusive, and a large one or no sample an error") {
  const Project project;
  const std::string rule = "[[rule]]\nmatch = '*'\nwarm_up = '0s'";
  project.start("a;ms=1;sleep_us=20000\nb;ms=1;sleep_us=20000",
                "[time]\nbudget = '200 ms'\n" + rule);
  project.cases("a;ms=1.1;sleep_us=20000\nb;ms=1;sleep_us=20000");
  const Answer one = project.check({"--filter", "a/*"}).exits(0);
  CHECK(one.status_of("a") == "inconclusive");
  CHECK(one.find("a")["interval"][0].asDouble() == Approx(1.1));
  const Json::Value strict = project.check({"--filter", "a/*", "--strict"}).exits(1).find("a");
  CHECK_THAT(strict["next"][1]["command"].asString(),
             has("accept --filter 'a/*' --slower a/manual_time --by 16%"));
  CHECK_THAT(project.check().exits(2).err, has("/manual_time: it was never sampled"));

  project.cases("a;ms=9;sleep_us=20000\nb;ms=1");
  CHECK_THAT(project.check({"--filter", "a/*"}).exits(2).err,
             has("it looks worse") && has("budget"));
  project.configure("[time]\nbudget = '1 min'\n" + rule);  // a change may raise it
  project.cases("a;ms=9\nb;ms=1");
  project.check().exits(1);
}

TEST_CASE("benchmarks stay on the cores that the check was given") {
  const Project project;
  const std::string core = std::to_string(flopgate::allowed_cores().back());
  project.write("bench", "#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status >> '" +
                             project.outside("cores").string() +
                             "'\nexec '" SCRIPTED_BENCH "' \"$@\"\n");
  project.write("flopgate.toml",
                "[[suite]]\nname = 'a'\nexecutable = 'bench'\n"
                "[[rule]]\nmatch = '*'\nmethod = 'shared-core'\ntolerance = '100%'");
  project.cases("op;work=20000");
  project.shell("chmod +x bench");
  project.commit();
  project.shell("taskset -c " + core + " '" FLOPGATE "' check --base HEAD");
  CHECK(project.shell("sort -u ../cores") == "Cpus_allowed_list:\t" + core + "\n");
}

TEST_CASE("calibrate prints rules that can be pasted") {
  const Project project;
  project.configure();
  project.cases("exact*;ms=1\nspin;work=20000");
  const Answer rules = project.flopgate({"calibrate", "--each", "1 s"}).exits(0);
  CHECK_THAT(rules.out, has("match = \"spin\"") && has("s, shared-core; now 5%"));

  project.write("flopgate.toml", project.read("flopgate.toml") + rules.out);
  project.commit();
  project.cases("exact*;ms=1.01\nspin;work=20000");
  CHECK(project.check({"--filter", "exact*"}).exits(1).find("exact*")["tolerance"].asDouble() ==
        Approx(0.005));

  project.cases("spin;crash");
  CHECK_THAT(project.flopgate({"calibrate"}).exits(2).err, has("spin: it crashed"));
}
