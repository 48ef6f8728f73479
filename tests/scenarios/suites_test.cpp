// Suites as real projects write them.
#include "scenarios/support/project.hpp"

TEST_CASE("include and exclude keep cases from ever being launched") {
  const Project project;
  project.start("gemm/1;ms=1\ngemm/threads:256;hang\nserver;crash",
                "include = ['gemm/*']\nexclude = ['*/threads:256']\n"
                "[[rule]]\nmatch = 'gem/*'\ntolerance = '1%'");
  project.write("notes", "harmless");
  const Answer answer = project.check().exits(0);
  CHECK(answer.report["checks"].size() == 1);
  CHECK_THAT(answer.out, has("rule \"gem/*\" (flopgate.toml:9) matches no selected benchmark"));
}

TEST_CASE("many executables are found by a glob and are part of a benchmark's identity") {
  const Project project;
  for (const std::string name : {"a", "b"}) {
    project.write("bin/" + name + "_bench",
                  "#!/bin/sh\nexec '" SCRIPTED_BENCH "' " + name + ".txt \"$@\"\n");
    project.write(name + ".txt", "op;ms=1\n");
  }
  project.write("bin/tool_bench", "#!/bin/sh\necho usage: tool FILE\n");
  project.write("bin/data_bench", "not a program");
  project.shell("chmod +x bin/a_bench bin/b_bench bin/tool_bench");
  const std::string suite = "[[suite]]\nname = 'all'\nexecutable = 'bin/*_bench'\n";
  project.write("flopgate.toml", suite);
  CHECK_THAT(project.check().exits(2).err, has("bin/tool_bench") && has("exclude_executables"));

  project.write("flopgate.toml", suite + "exclude_executables = ['tool_*']");
  project.commit();
  project.write("b.txt", "op;ms=2\n");
  const Answer answer = project.check().exits(1);
  const Json::Value& checks = answer.report["checks"];
  REQUIRE(checks.size() == 2);
  CHECK((checks[0]["executable"] == "bin/a_bench" && checks[0]["status"] == "same"));
  CHECK((checks[1]["executable"] == "bin/b_bench" && checks[1]["status"] == "worse"));
  CHECK_THAT(answer.out, has("op/manual_time (all, bin/b_bench)"));
}

TEST_CASE("a stored benchmark that this machine lists on neither side is not removed") {
  Project project;
  project.environment["BIG_CACHE"] = "1";
  project.start("op;ms=1\nop/l3;ms=1;flops=5;if_env=BIG_CACHE");
  project.accept().exits(0);
  project.merge();
  project.environment.erase("BIG_CACHE");
  project.write("notes", "harmless");
  CHECK(project.check().exits(0).report["checks"].size() == 1);
}

TEST_CASE("cases under one name are told apart by their occurrence") {
  const Project project;
  project.start("op;ms=1;flops=1\nop;ms=5;flops=5");
  project.accept().exits(0);
  project.merge();
  project.cases("op;ms=1;flops=1\nop;ms=8;flops=5");
  const Answer answer = project.check().exits(1);
  REQUIRE(answer.report["checks"].size() == 4);
  for (const Json::Value& check : answer.report["checks"]) {
    const bool slower = check["occurrence"] == 2 && check["metric"] == "time";
    CHECK(check["status"] == (slower ? "worse" : "same"));
  }
}

TEST_CASE("cases named by their index can be identified by their label") {
  const Project project;
  project.start("zip/0;ms=1;label=html;flops=1\nzip/1;ms=5;label=jpg;flops=5",
                "[[rule]]\nmatch = 'zip/*'\nidentity = 'label'");
  project.accept().exits(0);
  project.merge();
  project.cases(
      "zip/0;ms=9;label=pdf\nzip/1;ms=1;label=html;flops=1\nzip/2;ms=7;label=jpg;flops=5");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("zip/pdf") == "added");
  CHECK(answer.status_of("zip/html") == "same");
  CHECK(answer.status_of("zip/jpg", "claimed_flops") == "same");
  CHECK(answer.find("zip/jpg")["ratio"].asDouble() == Approx(1.4));
  CHECK(project.check({"--filter", "zip/jpg/*"}).exits(1).report["checks"].size() == 2);
}

TEST_CASE("a rate that a rule names is a claim on the benchmark's own clock") {
  const Project project;
  const std::string clock = GENERATE("", ";real_time;sleep_us=200", ";ms=3");
  const auto with_rate = [&](const std::string& flops) {
    return "gemm/n:1000;work=20000;rate.Avg GEMM (FLOP/s):=" + flops + clock;
  };
  project.start(with_rate("2000000000"),
                "[time]\ntolerance = '100%'\n"
                "[[rule]]\nmatch = '*'\nflops = '2*n^3'\nflops_rate = 'Avg GEMM (FLOP/s):'");
  project.accept().exits(0);
  project.merge();
  project.write("notes", "harmless");
  CHECK(project.check().exits(0).report["checks"][2]["head"] == "2000000000");
  project.cases(with_rate("2000000001"));
  CHECK(project.check().exits(1).report["checks"][2]["status"] == "changed");
}

TEST_CASE("a rate called flops is an error with its remedy, not a count that changed") {
  const Project project;
  project.start("op;work=20000;rate.flops=1000");
  project.write("notes", "harmless");
  CHECK_THAT(project.check().exits(2).err, has("flops_rate = \"flops\""));
}

TEST_CASE("data outside the commit is reached through the repo and shared placeholders") {
  const Project project("my project, été's $HOME");
  project.write(".gitignore", "data\n");
  project.write("data/cases.txt", "op;ms=1;if_env=SET_BY_SUITE\n");
  project.write("flopgate.toml", "[build]\ncommands = ['cp \"" SCRIPTED_BENCH
                                 "\" \"{build}/bench\"',"
                                 "'test ! -e data; test -f \"$DATA\"; echo >> {shared}/builds',"
                                 "\"cp '{shared}/builds' {repo}/data\"]\n"
                                 "env = { DATA = '{repo}/data/cases.txt' }\n" +
                                     kMainSuite +
                                     "args = ['{repo}/data/cases.txt']\nenv.SET_BY_SUITE = 1");
  project.commit();
  project.write("notes", "harmless");
  CHECK(project.check().exits(0).status_of("op") == "same");
  project.check().exits(0);
  CHECK(project.read("data/builds") == "\n\n\n\n");
}

TEST_CASE("an executable may be built into the checkout") {
  const Project project;
  project.write("flopgate.toml", "[build]\ncommands = ['mkdir out', 'cp \"" SCRIPTED_BENCH
                                 "\" out/bench', 'ln -s out bazel-bin']\n"
                                 "[[suite]]\nname = 'main'\nexecutable = 'bazel-bin/bench'");
  project.cases("op;ms=1");
  project.commit();
  project.cases("op;ms=2");
  project.check().exits(1);
  CHECK(project.check().exits(1).status_of("op") == "worse");  // though mkdir cannot run twice
  CHECK(!fs::exists(project.root / "out"));
}

TEST_CASE("odd names, chatter and the user's own benchmark settings do not confuse it") {
  Project project;
  project.environment["BENCHMARK_FILTER"] = "nothing";
  project.environment["BENCHMARK_LIST_TESTS"] = "true";
  const Strings names = {"-all", "all", "a.c", "abc",
                         "op<pair<int, f>>/a|b `x` (c+d)* [1] {2}^$\\"};
  const auto cases = [&](const std::string& slow) {
    std::string lines = "main;chatter";
    for (const std::string& name : names) lines += "\n" + name + (name == slow ? ";ms=2" : ";ms=1");
    return lines;
  };
  project.start(cases(""));
  project.cases(cases("abc"));
  const Answer answer = project.check().exits(1);
  CHECK(answer.report["checks"].size() == names.size());
  for (const std::string& name : names) {
    CHECK(answer.status_of(name) == (name == "abc" ? "worse" : "same"));
  }
}

TEST_CASE("no token reaches a build or a benchmark") {
  Project project;
  for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN", "ACTIONS_RUNTIME_TOKEN", "INPUT_KEY"}) {
    project.environment[name] = "hunter2";
  }
  project.environment["GITHUB_ACTIONS"] = "true";
  project.environment["MAX_TOKENS"] = "7";
  project.environment["BENCHMARK_DATA"] = "8";
  project.environment["MAX_TOKEN_LEN"] = "9";
  project.shell("git config http.extraheader hunter2");
  project.write(
      "flopgate.toml",
      flopgate::replace_all(kCopyBench, "\"]", "\", '(env; git config -l) > {repo}/../seen']") +
          kMainSuite);
  project.cases("op;ms=1\nleak;crash;if_env=GITHUB_TOKEN");
  CHECK_THAT(project.check().exits(0).out, has("mark secrets: GH_TOKEN, GITHUB_TOKEN\n"));
  CHECK_THAT(project.read("../seen"), has("MAX_TOKEN_LEN=9") && has("MAX_TOKENS=7") &&
                                          has("BENCHMARK_DATA=8") && !has("hunter2"));
}
