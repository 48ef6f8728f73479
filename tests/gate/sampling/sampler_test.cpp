#include "sampling/sampler.hpp"

#include "gate/support/scripted.hpp"

using namespace flopgate;

namespace {

ScriptedProject changed(const std::string& base, const std::string& head,
                        const std::string& more = "") {
  ScriptedProject project;
  project.start(base, more);
  project.cases(head);
  return project;
}

}  // namespace

TEST_CASE("the sides take turns to go first, and sampling stops once it is settled") {
  ScriptedProject project = changed("op;ms=1", "op;ms=1");
  CHECK(project.check().exits(0).find("op")["samples"] == 6);
  CHECK(project.launcher.order == "bhhbbhhbbhhb");
}

TEST_CASE("a slowdown on a shared core is confirmed by launches in turn") {
  ScriptedProject project = changed("op;cpu_ms=1", "op;cpu_ms=2");
  CHECK(project.check().exits(1).find("op")["method"] == "shared-core");
  CHECK(project.launcher.order.starts_with("(bh)(hb)"));
  CHECK(project.launcher.order.ends_with(")bhhbbhhbbh"));
}

TEST_CASE("sides that fail beside each other are timed in turn from then on") {
  ScriptedProject project = changed("op;cpu_ms=1;lock;from=4", "op;cpu_ms=2;lock;from=4");
  CHECK(project.check().exits(1).find("op")["method"] == "alternating");
  CHECK(std::ranges::count(project.launcher.order, '(') == 3);
}

TEST_CASE("what a failing launch means depends on its side, its cause and when it comes") {
  const auto [base, head, status] = GENERATE(table<std::string, std::string, std::string>({
      {";crash;until=2", "", "worse"},          // the base gets three tries
      {";crash", "", "inconclusive"},           // and is then broken
      {";killed", "", "error"},                 // unless the machine is to blame
      {";crash;from=3;until=5", "", "worse"},   // three failures in a row are borne
      {";crash;from=3;until=6", "", "error"},   // and the fourth is no excuse
      {"", ";killed;until=1", "worse"},         // the head is tried again only for the machine
      {"", ";killed;from=3;until=3", "worse"},  //
      {"", ";crash;until=1", "error"},          //
      {"", ";crash;from=3;until=3", "error"},
  }));
  CAPTURE(base, head);
  CHECK(changed("op;ms=1" + base, "op;ms=3" + head).check().status_of("op") == status);
}

TEST_CASE("the budget is shared in turn, and is not overrun by more than one pair") {
  const std::string lines = "a;ms=1;noise=0.5\nb;ms=1;noise=0.5";
  ScriptedProject project = changed(lines, lines, "[time]\nbudget = '0.5s'");
  const Evidence evidence = project.gather();
  const BenchmarkPairs& pairs = evidence.benchmarks;
  CHECK((pairs[0].ran_out && pairs[1].ran_out));
  CHECK(pairs[0].samples.size() - pairs[1].samples.size() <= 1);
  CHECK(pairs[0].seconds + pairs[1].seconds == Approx(0.53).margin(0.04));
}

TEST_CASE("the larger budget counts, also where one side leaves it out") {
  const std::string large = "[time]\nbudget = '400s'";
  const bool base_has_it = GENERATE(true, false);
  ScriptedProject project = changed("op;ms=100", "op;ms=105;noise=0.01", base_has_it ? large : "");
  project.configure(base_has_it ? "" : large);
  CHECK(project.gather().benchmarks[0].seconds > 350);
}

TEST_CASE("a change of exactly the tolerance ends at the limit of pairs") {
  ScriptedProject project = changed("op;ms=1", "op;ms=1.05;noise=0.01");
  CHECK(project.gather().benchmarks[0].samples.size() == 600);
}

TEST_CASE("where one launch gives all cases, fifty need no more launches than the most doubtful") {
  std::string steady;
  for (int i = 0; i < 49; ++i) steady += "op" + std::to_string(i) + ";ms=1;all\n";
  ScriptedProject project =
      changed(steady + "doubtful;ms=1;all", steady + "doubtful;ms=1.1;noise=0.05;all");
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("op7")["samples"] == 6);
  CHECK(project.launcher.order.size() == 2 * answer.find("doubtful")["samples"].asUInt());
}

TEST_CASE("under any budget, a bigger slowdown is never likelier to pass") {
  const double noise = GENERATE(0.0, 0.02, 0.1);
  const double budget = GENERATE(0.02, 0.1, 0.28, 1.0);
  CAPTURE(noise, budget);
  constexpr int kChecks = 60;
  int most = kChecks;
  for (const double slowdown : {1.0, 1.1, 1.2, 1.5, 2.0, 9.0, 100.0}) {
    // Each project starts from one seed, and goes on drawing from it.
    ScriptedProject project = changed("op;ms=1", fmt::format("op;ms={};noise={}", slowdown, noise),
                                      fmt::format("[time]\nbudget = '{}s'", budget));
    int passed = 0;
    for (int check = 0; check < kChecks; ++check)
      passed += verdict_of(judge(project.gather())) == Verdict::kPass ? 1 : 0;
    CAPTURE(slowdown);
    CHECK(passed <= most);
    most = passed;
    if (slowdown >= 2) CHECK(passed == 0);
  }
}

TEST_CASE("each round has a new layout, and only a touched benchmark gets the full sample") {
  ScriptedProject project = changed("a;cpu_ms=1\nb;cpu_ms=1", "a;cpu_ms=1;changed\nb;cpu_ms=1");
  project.launcher.code = {.can_vary = true, .has_changes = true};
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("a")["samples"] == 8);
  CHECK(answer.find("b")["samples"] == 6);
  CHECK(project.launcher.layouts_used.size() == 8 + 1);  // and that with the traps
  CHECK_THAT(answer.out, has("touches 1 of 2 benchmarks"));
}

TEST_CASE(
    "noise does not prolong an untouched benchmark's sample, and data that slows it is seen") {
  ScriptedProject project =
      changed("op;cpu_ms=1;noise=0.012", "op;cpu_ms=1;noise=0.012", "[time]\ntolerance = '2%'");
  std::vector<double> pairs(50);
  for (double& count : pairs)
    count = static_cast<double>(project.gather().benchmarks[0].samples.size());
  CHECK(flopgate::median(pairs) <= 12);
  project.cases("op;cpu_ms=1.06;noise=0.012");
  for (int check = 0; check < 50; ++check)
    CHECK(verdict_of(judge(project.gather())) == Verdict::kFail);
}

TEST_CASE("heavy noise seldom clears an untouched benchmark that its data slows") {
  ScriptedProject project = changed("op;cpu_ms=1;noise=0.15", "op;cpu_ms=1.12;noise=0.15");
  int cleared = 0;
  for (int check = 0; check < 60; ++check)
    cleared += judge(project.gather()).checks.at(0).status == flopgate::Status::kSame ? 1 : 0;
  CHECK(cleared <= 3);
}

TEST_CASE("a counter is sampled while the time stays undecided") {
  ScriptedProject project = changed(
      "op;cpu_ms=1;noise=0.02;counter.n=5", "op;cpu_ms=1.05;noise=0.02;counter.n=5",
      "[time]\nbudget = '1 s'\n[[rule]]\nmatch = '*'\ncounters.n = { direction = 'lower' }");
  const Answer answer = project.check().exits(0);
  CHECK(answer.status_of("op") == "inconclusive");
  CHECK(answer.status_of("op", "counter") == "same");
}

TEST_CASE("launches in turn that confirm several slowdowns use several cores") {
  ScriptedProject project = changed("a;cpu_ms=1\nb;cpu_ms=1", "a;cpu_ms=2\nb;cpu_ms=2");
  project.launcher.usable_cores = 2;
  project.check().exits(1);
  CHECK_THAT(project.launcher.order, has("(bb)(hh)(hh)(bb)"));
}

TEST_CASE("an untouched benchmark is still timed, as its data may differ") {
  ScriptedProject project = changed("op;cpu_ms=1", "op;cpu_ms=1.2");
  project.launcher.code = {.can_vary = true, .has_changes = false};
  CHECK_THAT(project.check().exits(1).out, has("touches 0 of 1"));
}

TEST_CASE(
    "a head that is slow only as it was built is told of, and fails only by the base's rule") {
  const std::string rule = "[[rule]]\nmatch = '*'\nvary_layout = false";
  ScriptedProject project = changed("op;cpu_ms=1", "op;cpu_ms=1;unlucky");
  project.launcher.code = {.can_vary = true, .has_changes = false};
  project.configure(rule);
  CHECK_THAT(project.check().exits(0).out, has("op takes 2.00 times as long") && has("-falign"));
  project.start("op;cpu_ms=1", rule);
  project.cases("op;cpu_ms=1;unlucky");
  project.configure();
  project.check().exits(1);
}

TEST_CASE("a program that fails in other layouts is timed as built, and the report says so") {
  ScriptedProject project = changed("op;cpu_ms=1", "op;cpu_ms=2;rigid");
  project.launcher.code = {.can_vary = true, .has_changes = false};
  CHECK_THAT(project.check().exits(1).out, has("it fails once its functions are moved"));
}

TEST_CASE("a crash that comes and goes is not put down to the layout") {
  ScriptedProject project = changed("op;ms=1", "op;ms=1;crash;from=3;until=3");
  project.launcher.code = {.can_vary = true, .has_changes = false};
  project.check().exits(2);
}

TEST_CASE("pairs that share a core run side by side on several, and others by themselves") {
  const std::string lines = "a;cpu_ms=1\nb;cpu_ms=1\nc;cpu_ms=1\nd;ms=1";
  ScriptedProject project = changed(lines, lines);
  project.launcher.usable_cores = 2;
  project.check().exits(0);
  CHECK(project.launcher.order.starts_with("(bhbh)(bh)bh(hbhb)(hb)hb"));
}

TEST_CASE("a head that is twice as slow in 40% of launches is worse nine times in ten") {
  ScriptedProject project = changed("op;cpu_ms=1;noise=0.01", "op;cpu_ms=1;noise=0.01;slow=0.4");
  project.launcher.code.has_changes = GENERATE(std::optional<bool>(), false);
  int failed = 0;
  for (int check = 0; check < 300; ++check)
    failed += verdict_of(judge(project.gather())) == Verdict::kFail ? 1 : 0;
  CHECK(failed >= 270);
}

TEST_CASE("sides that are both slow in 40% of launches do not fail") {
  const std::string line = "op;cpu_ms=1;noise=0.01;slow=0.4";
  ScriptedProject project = changed(line, line);
  for (int check = 0; check < 20; ++check)
    CHECK(verdict_of(judge(project.gather())) == Verdict::kPass);
}

TEST_CASE("a cost that only every fiftieth iteration pays is traced and timed") {
  ScriptedProject project = changed("op;cpu_ms=1;rare=0", "op;cpu_ms=1;rare=50");
  project.launcher.code = {.can_vary = true, .has_changes = true};
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("op")["ratio"].asDouble() == Approx(2));
  CHECK_THAT(answer.out, has("touches 1 of 1"));
}

TEST_CASE("a rare cost that was seen on a shared core is seen in turn too") {
  const Answer answer = changed("op;cpu_ms=0.01;rare=0", "op;cpu_ms=0.01;rare=1500").check();
  CHECK(answer.exits(1).find("op")["ratio"].asDouble() == Approx(2));
}

TEST_CASE("looking for a rare cost takes one pair, and only of a slow benchmark that is touched") {
  const auto pairs_for = [](const std::string& line) {
    ScriptedProject project = changed(line, line);
    project.launcher.code = {.has_changes = true};
    const int samples = project.check().exits(0).find("op")["samples"].asInt();
    return std::ranges::count(project.launcher.order, '(') - samples;
  };
  CHECK(pairs_for("op;cpu_ms=1;rare=0;changed") == 1);
  CHECK(pairs_for("op;cpu_ms=1;rare=0") == 0);
  CHECK(pairs_for("op;cpu_ms=0.01;rare=0;changed") == 0);
}

TEST_CASE("a head that waits once is timed on the wall clock, in whichever launch that begins") {
  const std::string first = GENERATE("1", "4");
  const Answer answer = changed("op;cpu_ms=1", "op;cpu_ms=1;sleeps=" + first).check().exits(1);
  CHECK(answer.find("op")["method"] == "alternating");
}

TEST_CASE("a budget that is spent does not hide a rare cost") {
  ScriptedProject project =
      changed("op;cpu_ms=1;rare=0", "op;cpu_ms=1;rare=50", "[time]\nbudget = '0.15s'");
  project.launcher.code = {.has_changes = true};
  project.check().exits(2);
}

TEST_CASE("a faster head does not fail for a cost that only it reaches in a short launch") {
  ScriptedProject project = changed("op;cpu_ms=6;rare=12", "op;cpu_ms=4;rare=12");
  CHECK(project.check().exits(0).status_of("op") == "better");
}

TEST_CASE("a head that spins until a deadline is timed in turn") {
  ScriptedProject project = changed("op;cpu_ms=1", "op;cpu_ms=1.6;spins;changed");
  project.launcher.code = {.has_changes = true};
  CHECK(project.check().exits(1).find("op")["method"] == "alternating");
}

TEST_CASE("a large slowdown needs fewer pairs than a small one") {
  const auto pairs_for = [](const std::string& ms) {
    return changed("op;ms=1;noise=0.03", "op;noise=0.03;ms=" + ms)
        .check()
        .exits(1)
        .find("op")["samples"]
        .asInt();
  };
  CHECK(pairs_for("3") == 7);
  CHECK(pairs_for("1.12") > 12);
}
