#include "verdict/judge.hpp"

#include "stats/stopping_rule.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "verdict/acceptance.hpp"
#include "verdict/pairing.hpp"
#include "verdict/unpaired_readings.hpp"

using namespace flopgate;

namespace {

// Benchmarks by name, each with its claimed count; zero means no counter.
using Claims = std::map<std::string, int>;

std::vector<Benchmark> benchmarks_with(const Claims& claims) {
  std::vector<Benchmark> benchmarks;
  for (const auto& [name, flops] : claims) {
    Run run{100, 100};
    if (flops > 0) run.counters["flops"] = flops;
    benchmarks.push_back({{"s", "b", name}, name, 1, {.outcome = Outcome::kRan, .runs = {run}}});
  }
  return benchmarks;
}

Claims random_claims(Random& random) {
  Claims claims = {{"always", 1}};
  for (const char* name : {"a", "b"}) {
    if (random.chance(0.7)) claims[name] = random.between(0, 2);
  }
  return claims;
}

Report report_on(std::vector<Subject> subjects, const Sides& sides, bool measured = true) {
  if (measured) read_unpaired(subjects, sides);
  Report report;
  judge_all(subjects, sides, report);
  return report;
}

}  // namespace

TEST_CASE("over a long history every lost or changed count fails until accepted and no longer") {
  Random random(7);
  Sides sides;
  Claims base = random_claims(random);
  for (int change = 0; change < 1500; ++change) {
    const Claims head = random_claims(random);
    sides.base_commit = std::to_string(change);
    const auto subjects = pair_up(benchmarks_with(base), benchmarks_with(head), sides);
    const bool needs_accept = std::ranges::any_of(base, [&](const auto& old) {
      return !head.contains(old.first) || (old.second > 0 && head.at(old.first) != old.second);
    });
    CAPTURE(change);
    REQUIRE(verdict_of(report_on(subjects, sides)) ==
            (needs_accept ? Verdict::kFail : Verdict::kPass));

    // Additions are often merged without an accept, which leaves them out of the baselines.
    if (needs_accept || random.chance(0.3)) {
      const auto keep = [](const BenchmarkId&) { return true; };
      sides.head.baselines = accept_counts(subjects, sides, keep);
      const Report report = report_on(subjects, sides);
      REQUIRE(verdict_of(report) == Verdict::kPass);
      REQUIRE((std::ranges::count(report.checks, Status::kAccepted, &Check::status) > 0) ==
              needs_accept);
      const Baselines again = accept_counts(subjects, sides, keep);
      REQUIRE((again.benchmarks == sides.head.baselines.benchmarks &&
               again.removals == sides.head.baselines.removals));
    }
    sides.base = sides.head;
    base = head;
  }
}

TEST_CASE("a benchmark that was never sampled is an error") {
  const auto both = benchmarks_with({{"op", 0}});
  const Report report = report_on(pair_up(both, both, {}), {}, false);
  CHECK(report.checks.at(0).status == Status::kError);
  CHECK_THAT(report.checks.at(0).detail, has("never sampled"));
}

TEST_CASE("threaded times are put on one scale across Google Benchmark 1.9.0") {
  auto base = benchmarks_with({{"op", 0}});
  base[0].result.threads = 2;
  auto head = base;
  head[0].result.runs[0].real_nanoseconds *= 2;
  CHECK(report_on(pair_up(base, head, {}), {}).checks.at(0).status == Status::kWorse);
  head[0].result.library = {1, 9, 0};
  CHECK(report_on(pair_up(base, head, {}), {}).checks.at(0).status == Status::kSame);
  head[0].result.runs[0].real_nanoseconds *= 3;
  CHECK(report_on(pair_up(base, head, {}), {}).checks.at(0).ratio == Approx(3));
}

TEST_CASE("a claim that does not repeat is an error") {
  auto both = benchmarks_with({{"op", 5}});
  both[0].result.runs.push_back({100, 100, {{"flops", 6}}});
  CHECK_THAT(report_on(pair_up(both, both, {}), {}).checks.at(1).detail, has("5 and then of 6"));
}

TEST_CASE("under any budget, a bigger slowdown is never likelier to pass") {
  const double noise = GENERATE(0.0, 0.02, 0.1);
  const double budget = GENERATE(2.0, 10.0, 28.0, 100.0);  // in launches of the base
  CAPTURE(noise, budget);
  const auto both = benchmarks_with({{"op", 0}});
  const auto passes = [&](double slowdown, unsigned seed) {
    Random random(seed);
    std::vector<Subject> subjects = pair_up(both, both, {});
    Evidence evidence;
    for (double spent = 0; spent < budget; spent += 1 + slowdown) {
      evidence.alone.add(1, slowdown * std::exp(noise * random.normal()));
      const Conclusion now = conclude(evidence, {1 / 1.05, 1.05}, {0.001});
      subjects[0].readings[""] = {1, now.estimate.ratio, now.estimate, "alternating",
                                  evidence.alone.size()};
      if (!now.next) break;
    }
    return verdict_of(report_on(subjects, {}, false)) == Verdict::kPass;
  };
  int most = 100;
  for (const double slowdown : {1.0, 1.06, 1.1, 1.2, 1.5, 2.0, 9.0, 100.0}) {
    int passed = 0;
    for (unsigned seed = 0; seed < 100; ++seed) passed += passes(slowdown, seed) ? 1 : 0;
    CAPTURE(slowdown);
    CHECK(passed <= most);
    most = passed;
    if (slowdown >= 2) CHECK(passed == 0);
  }
}
