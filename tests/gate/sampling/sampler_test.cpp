#include "sampling/sampler.hpp"

#include "gate/support/scripted.hpp"

using namespace flopgate;

namespace {

ScriptedProject changed(const std::string& base, const std::string& head, const std::string& more = "") {
  ScriptedProject project;
  project.start(base, more);
  project.cases(head);
  return project;
}

}  // namespace

TEST_CASE("the sides take turns to go first, and sampling stops once it is settled") {
  ScriptedProject project = changed("op;ms=1", "op;ms=1");
  CHECK(project.check().exits(0).find("op")["samples"] == 5);
  CHECK(project.launcher.order == "bhhbbhhbbh");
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

TEST_CASE("a change of exactly the tolerance ends at the limit of pairs") {
  ScriptedProject project = changed("op;ms=1", "op;ms=1.05;noise=0.01");
  CHECK(project.gather().benchmarks[0].samples.size() == 600);
}

TEST_CASE("where one launch gives all cases, fifty need no more launches than the most doubtful") {
  std::string steady;
  for (int i = 0; i < 49; ++i) steady += "op" + std::to_string(i) + ";ms=1;all\n";
  ScriptedProject project = changed(steady + "doubtful;ms=1;all", steady + "doubtful;ms=1.1;noise=0.05;all");
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("op7")["samples"] == 5);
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
    ScriptedProject project =
        changed("op;ms=1", fmt::format("op;ms={};noise={}", slowdown, noise), fmt::format("[time]\nbudget = '{}s'", budget));
    int passed = 0;
    for (int check = 0; check < kChecks; ++check) passed += verdict_of(judge(project.gather())) == Verdict::kPass ? 1 : 0;
    CAPTURE(slowdown);
    CHECK(passed <= most);
    most = passed;
    if (slowdown >= 2) CHECK(passed == 0);
  }
}
