#include "stats/stopping_rule.hpp"

#include <cmath>

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

namespace {

enum class Noise { kHeavyTails, kDrift, kBursts };

// A machine whose state carries over from launch to launch, and from benchmark to benchmark.
class SimulatedMachine {
 public:
  SimulatedMachine(Noise noise, unsigned seed) : noise_(noise), random_(seed) {}

  double launch(double time) {
    time *= std::exp(0.01 * random_.normal());
    if (noise_ == Noise::kHeavyTails) return time * (1 + 0.01 * std::abs(random_.cauchy()));
    if (noise_ == Noise::kDrift) return time * (1.3 + 0.3 * std::sin(phase_ += 0.02));
    if (random_.chance(0.15)) bursting_ = !bursting_;
    return bursting_ ? time * (1.5 + 0.3 * std::abs(random_.normal())) : time;
  }

 private:
  Noise noise_;
  Random random_;
  double phase_ = 0;
  bool bursting_ = false;
};

constexpr Band kFivePercent{1 / 1.05, 1.05};

// Samples as the gate does: in turn, swapping the order, and looking after every pair.
Finding simulate(SimulatedMachine& machine, double ratio, double risk, int most_pairs,
                 bool steady = false) {
  PairsByKind evidence;
  for (int pair = 1;; ++pair) {
    const double first = machine.launch(pair % 2 == 0 ? 1 : ratio);
    const double second = machine.launch(pair % 2 == 0 ? ratio : 1);
    evidence.alone.add(pair % 2 == 0 ? first : second, pair % 2 == 0 ? second : first);
    const Conclusion conclusion = conclude(evidence, kFivePercent, {risk, kMissRisk, steady});
    if (!conclusion.next || pair == most_pairs) return conclusion.estimate.finding;
  }
}

int failing_checks(SimulatedMachine& machine, int checks, int benchmarks, double ratio,
                   double rate) {
  int failed = 0;
  for (int check = 0; check < checks; ++check) {
    bool fails = false;
    for (int i = 0; i < benchmarks; ++i) {
      fails = simulate(machine, ratio, rate / benchmarks, 50) == Finding::kWorse || fails;
    }
    failed += fails ? 1 : 0;
  }
  return failed;
}

Pairs pairs_of(std::size_t count, double ratio) {
  Pairs pairs;
  while (pairs.size() < count) pairs.add(1, ratio);
  return pairs;
}

}  // namespace

TEST_CASE("simulated checks keep to the false-alarm rate whatever their size and noise") {
  const Noise noise = GENERATE(Noise::kHeavyTails, Noise::kDrift, Noise::kBursts);
  const int benchmarks = GENERATE(1, 10, 1000);
  CAPTURE(noise, benchmarks);
  SimulatedMachine machine(noise, 9);
  const int checks = 10'000 / benchmarks;
  CHECK(failing_checks(machine, std::max(checks / 5, 3), benchmarks, 1, 0.001) == 0);
  // At the tolerance itself. The larger rate is one that so few checks can measure.
  const double rate = benchmarks == 1 ? 0.001 : (benchmarks == 10 ? 0.01 : 0.1);
  CHECK(failing_checks(machine, checks, benchmarks, 1.05, rate) <= checks * rate);
}

TEST_CASE("simulated slowdowns are caught and clean changes cleared") {
  SimulatedMachine machine(GENERATE(Noise::kHeavyTails, Noise::kDrift, Noise::kBursts), 10);
  int caught = 0;
  int cleared = 0;
  for (int i = 0; i < 200; ++i) {
    caught += simulate(machine, 1.10, 1e-4, 300) == Finding::kWorse ? 1 : 0;
    cleared += simulate(machine, 1.00, 1e-4, 300) == Finding::kSame ? 1 : 0;
  }
  CHECK(caught >= 198);
  CHECK(cleared >= 198);
}

TEST_CASE("a head that is slow in most launches cannot hide in its calm ones") {
  PairsByKind evidence;
  for (int pair = 0; pair < 300; ++pair) {
    evidence.alone.add(1, pair % 3 == 2 ? 1 : 2);
    REQUIRE(conclude(evidence, kFivePercent, {1e-3}).estimate.finding != Finding::kSame);
  }
  CHECK(conclude(evidence, kFivePercent, {1e-3}).estimate.finding == Finding::kWorse);
}

TEST_CASE("a slowdown on a shared core stands only once it shows alone") {
  const auto after = [&](std::size_t pairs, double alone) {
    return conclude({pairs_of(20, 1.5), pairs_of(pairs, alone)}, kFivePercent, {1e-3});
  };
  CHECK(after(0, 0).next == Sampling::kAlone);
  CHECK(after(0, 0).estimate.finding == Finding::kUndecided);

  CHECK(after(5, 1.5).estimate.finding == Finding::kWorse);
  CHECK(after(9, 1.0).estimate.finding == Finding::kSame);

  const Conclusion overstated = after(20, 1.2);
  CHECK(overstated.estimate.finding == Finding::kWorse);
  CHECK(overstated.estimate.ratio == Approx(1.2));
  CHECK(!overstated.next);
}

TEST_CASE("a calibrated tolerance follows the noise and clears fresh clean changes") {
  Random random(11);
  const auto noisy_pairs = [&](double noise, double bias) {
    Pairs pairs;
    while (pairs.size() < 60) pairs.add(1, bias * std::exp(noise * random.normal()));
    return pairs;
  };
  CHECK(smallest_tolerance(noisy_pairs(0.001, 1), 60)->tolerance == 0.005);
  CHECK(smallest_tolerance(noisy_pairs(0.001, 0.96), 60)->tolerance == 0.05);
  CHECK(!smallest_tolerance(noisy_pairs(3, 1), 60));

  const double tolerance = smallest_tolerance(noisy_pairs(0.04, 1), 60)->tolerance;
  int cleared = 0;
  for (int i = 0; i < 100; ++i) {
    const Estimate estimate = noisy_pairs(0.04, 1).estimate({0.5, 1 + tolerance}, {1e-3});
    cleared += estimate.finding == Finding::kSame ? 1 : 0;
  }
  CHECK(cleared >= 85);
  CHECK(tolerance <= 0.08);  // twice the noise of one pair
}

TEST_CASE("expecting steady launches keeps to both risks at the edge of the tolerance") {
  const Noise noise = GENERATE(Noise::kHeavyTails, Noise::kDrift, Noise::kBursts);
  CAPTURE(noise);
  SimulatedMachine machine(noise, 3);
  int false_alarms = 0;
  int misses = 0;
  for (int check = 0; check < 1000; ++check) {
    const Finding finding = simulate(machine, 1.05, 0.01, 16, true);
    false_alarms += finding == Finding::kWorse ? 1 : 0;
    misses += finding == Finding::kSame ? 1 : 0;
  }
  CHECK(false_alarms <= 15);
  CHECK(misses <= 15);
}

TEST_CASE("launches that do not overlap are cleared by five pairs and failed by seven") {
  const auto finding = [](const Pairs& pairs) {
    return pairs.estimate(kFivePercent, {0.001, kMissRisk, true}).finding;
  };
  CHECK(finding(pairs_of(4, 1)) == Finding::kUndecided);
  CHECK(finding(pairs_of(5, 1)) == Finding::kSame);
  CHECK(finding(pairs_of(6, 1.1)) == Finding::kUndecided);
  CHECK(finding(pairs_of(7, 1.1)) == Finding::kWorse);
  Pairs overlapping = pairs_of(6, 1.1);
  overlapping.add(1.2, 1.32);
  CHECK(finding(overlapping) == Finding::kUndecided);
}

TEST_CASE("launches in turn confirm at most one in twenty slowdowns that sharing a core made") {
  SimulatedMachine machine(GENERATE(Noise::kHeavyTails, Noise::kBursts), 4);
  int confirmed = 0;
  for (int check = 0; check < 300; ++check) {
    PairsByKind evidence{pairs_of(20, 1.06), {}};
    Conclusion conclusion{.next = Sampling::kAlone};
    while (conclusion.next && evidence.alone.size() < 60) {
      const double base = machine.launch(1);
      evidence.alone.add(base, machine.launch(1.045));
      conclusion = conclude(evidence, kFivePercent, {1e-3});
    }
    confirmed += conclusion.estimate.finding == Finding::kWorse ? 1 : 0;
  }
  CHECK(confirmed <= 15);
}

TEST_CASE(
    "layouts that are only dealt out differently fail nothing, though most ratios are large") {
  constexpr std::array kTimes = {1.0, 1.2, 1.44, 1.728};
  Random random(6);
  Pairs pairs;
  while (pairs.size() < 600) {
    const int place = random.between(0, 3);
    pairs.add(kTimes.at(place), kTimes.at((place + 1) % 4));
    REQUIRE(pairs.estimate(kFivePercent, {1e-3}).finding != Finding::kWorse);
  }
}
