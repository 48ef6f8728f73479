#include "judge/judge.hpp"

#include "evidence/pairing.hpp"
#include "judge/accept.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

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

// Every sample repeats the first launches.
Evidence evidence_on(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head,
                     Sides sides = {}) {
  Evidence evidence{.sides = std::move(sides)};
  evidence.benchmarks = with_risk(pair_up(base, head, evidence.sides), 0.01);
  for (BenchmarkPair& pair : evidence.benchmarks) {
    if (pair.both_ran())
      pair.samples.assign(40, {Sampling::kAlone, pair.base->result.runs, pair.head->result.runs});
  }
  return evidence;
}

}  // namespace

TEST_CASE("over a long history every lost or changed count fails until accepted and no longer") {
  Random random(7);
  Sides sides;
  Claims base = random_claims(random);
  for (int change = 0; change < 1500; ++change) {
    const Claims head = random_claims(random);
    sides.base_commit = std::to_string(change);
    Evidence evidence = evidence_on(benchmarks_with(base), benchmarks_with(head), sides);
    const bool needs_accept = std::ranges::any_of(base, [&](const auto& old) {
      return !head.contains(old.first) || (old.second > 0 && head.at(old.first) != old.second);
    });
    CAPTURE(change);
    REQUIRE(verdict_of(judge(evidence)) == (needs_accept ? Verdict::kFail : Verdict::kPass));

    // Additions are often merged without an accept, which leaves them out of the baselines.
    if (needs_accept || random.chance(0.3)) {
      evidence.sides.head.baselines = sides.head.baselines = accept(evidence, {.drops = {"*"}});
      const Report report = judge(evidence);
      REQUIRE(verdict_of(report) == Verdict::kPass);
      REQUIRE((std::ranges::count(report.checks, Status::kAccepted, &Check::status) > 0) ==
              needs_accept);
      const Baselines again = accept(evidence, {});
      REQUIRE((again.benchmarks == sides.head.baselines.benchmarks &&
               again.removals == sides.head.baselines.removals));
    }
    sides.base = sides.head;
    base = head;
  }
}

TEST_CASE("a benchmark that was never sampled is an error") {
  const auto both = benchmarks_with({{"op", 0}});
  Evidence evidence = evidence_on(both, both);
  evidence.benchmarks[0].samples.clear();
  const Report report = judge(evidence);
  CHECK(report.checks.at(0).status == Status::kError);
  CHECK_THAT(report.checks.at(0).detail, has("never sampled"));
}

TEST_CASE("threaded times are put on one scale across versions of a harness") {
  auto base = benchmarks_with({{"op", 0}});
  base[0].result.threads = 2;
  auto head = base;
  head[0].result.runs[0].real_nanoseconds *= 2;
  CHECK(judge(evidence_on(base, head)).checks.at(0).status == Status::kWorse);
  base[0].result.time_scale = 2;
  CHECK(judge(evidence_on(base, head)).checks.at(0).status == Status::kSame);
  head[0].result.runs[0].real_nanoseconds *= 3;
  CHECK(judge(evidence_on(base, head)).checks.at(0).ratio == Approx(3));
}

TEST_CASE("a claim that does not repeat is an error") {
  auto both = benchmarks_with({{"op", 5}});
  both[0].result.runs.push_back({100, 100, {{"flops", 6}}});
  CHECK_THAT(judge(evidence_on(both, both)).checks.at(1).detail, has("5 and then of 6"));
}
