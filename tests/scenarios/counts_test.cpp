// Claimed and analytical FLOPs, and accepting changes to them.
#include "scenarios/support/project.hpp"

TEST_CASE("a counter that goes from 128 to 129 fails until it is accepted") {
  const Project project;
  project.start("op;ms=1;flops=128");
  if (GENERATE(true, false)) {  // with a stored baseline, and with only the base to go by
    project.accept().exits(0);
    project.merge();
  }
  project.cases("op;ms=1;flops=129");
  const Answer changed = project.check().exits(1);
  CHECK(changed.status_of("op", "claimed_flops") == "changed");
  CHECK_THAT(changed.out, has("128 -> 129") && has("flopgate accept"));

  CHECK_THAT(project.accept().exits(0).out, has("128 -> 129"));
  project.commit();
  const Answer accepted = project.check().exits(0);
  const Json::Value check = accepted.find("op", "claimed_flops");
  CHECK(check["status"] == "accepted");
  CHECK(check["base"] == "128");
  CHECK(check["head"] == "129");
  CHECK_THAT(accepted.out, has("Accepted") && has("128 -> 129"));

  project.merge();
  project.write("notes", "the next change");
  CHECK(project.check().exits(0).status_of("op", "claimed_flops") == "same");
}

TEST_CASE("a check that is dropped needs accept") {
  const Project project;
  project.start("gemm/m:4;ms=1;flops=8\nop;ms=1", formula_rule("2*m"));
  if (GENERATE(true, false)) {
    project.accept().exits(0);
    project.merge();
  }
  std::string metric = "time";
  SECTION("the formula") {
    project.configure();
    metric = "flops";
  }
  SECTION("the counter") {
    project.cases("gemm/m:4;ms=1\nop;ms=1");
    metric = "claimed_flops";
  }
  SECTION("the claim, by a rule") {
    project.configure(formula_rule("2*m") + "flops_counter = false");
    metric = "claimed_flops";
  }
  SECTION("the benchmark") {
    project.cases("op;ms=1");
  }
  SECTION("the benchmark, and all baselines with it") {
    project.cases("op;ms=1");
    project.shell("rm -rf baselines");
  }
  CHECK(project.check().exits(1).status_of("gemm/m:4", metric) == "removed");
  project.accept().exits(0);
  project.commit();
  CHECK(project.check().exits(0).status_of("gemm/m:4", metric) == "accepted");
  CHECK_THAT(project.accept().exits(0).out, has("up to date"));
}

TEST_CASE("a formula that cannot be evaluated is an error that names its rule") {
  const Project project;
  project.start("gemm/m:3;ms=1");
  const auto [formula, cause] = GENERATE(std::pair{"2*m*q", "unknown variable 'q'"},
                                         std::pair{"m/2", "3/2, is no whole number"});
  project.configure(formula_rule(formula));
  CHECK_THAT(project.check().exits(2).err,
             has(cause) && has("rule \"gemm/*\" (flopgate.toml:7)") && has("gemm/m:3"));
  project.accept().exits(2);
  CHECK(!fs::exists(project.root / "baselines"));
}

TEST_CASE("accept writes sorted and versioned baselines and then changes no byte") {
  const Project project;
  project.start("zeta;ms=1;flops=2\nalpha \"q\" \\ größe\x01\xff;ms=1;flops=1");
  project.accept().exits(0);
  const std::string written = project.read("baselines/benchmarks.toml");
  CHECK_THAT(written, has("format = 1\n"));
  CHECK(written.find("alpha") < written.find("zeta"));

  const std::string listing = "find baselines -printf '%p %T@ %i\n'";
  const std::string before = project.shell(listing);
  project.accept().exits(0);
  CHECK(project.shell(listing) == before);
  project.check().exits(0);
}

TEST_CASE("accept keeps what it did not run") {
  Project project;
  project.environment["HAS_AVX"] = "1";
  project.start("a;ms=1;flops=1\nb;ms=1;flops=2\navx;ms=1;flops=3;if_env=HAS_AVX");
  project.accept().exits(0);
  project.merge();
  project.environment.erase("HAS_AVX");
  project.cases("a;ms=1;flops=10\nb;ms=1;flops=20\navx;ms=1;flops=3;if_env=HAS_AVX");

  project.accept({"--filter", "a/*"}).exits(0);
  CHECK_THAT(project.read("baselines/benchmarks.toml"), has("\"10\"") && has("\"2\""));
  project.accept().exits(0);
  CHECK_THAT(project.read("baselines/benchmarks.toml"), has("\"20\"") && has("avx"));
}

TEST_CASE("baselines that are damaged or newer are named and left alone") {
  const Project project;
  project.start("op;ms=1;flops=1");
  const auto [text, cause] = GENERATE(std::pair{"format = 2\n", "upgrade"},
                                      std::pair{"format = 1\n<<<<<<< HEAD\n", ":2:"});
  project.write("baselines/benchmarks.toml", text);
  CHECK_THAT(project.check().exits(2).err, has("baselines/benchmarks.toml") && has(cause));
  project.accept().exits(2);
  CHECK(project.read("baselines/benchmarks.toml") == text);
}

TEST_CASE("files with a BOM, CRLF and a space before the percent sign read like clean ones") {
  const Project project;
  project.start("gemm/m:4;ms=1;flops=8", "[time]\ntolerance = '5%'\n" + formula_rule("2*m"));
  project.accept().exits(0);
  project.merge();
  for (const std::string file : {"flopgate.toml", "baselines/benchmarks.toml"}) {
    const std::string text = flopgate::replace_all(project.read(file), "5%", "5 %");
    project.write(file, "\xef\xbb\xbf" + flopgate::replace_all(text, "\n", "\r\n"));
  }
  const Answer answer = project.check().exits(0);
  CHECK(answer.report["policy_changes"].empty());
  CHECK(answer.status_of("gemm/m:4", "flops") == "same");
  CHECK_THAT(project.accept().exits(0).out, has("up to date"));
}
