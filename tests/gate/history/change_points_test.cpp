#include "history/change_points.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>

#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

using flopgate::find_time_steps;
using flopgate::TimeStep;

enum class Runners {
  kOne,
  kThreeAtRandom,
  kReplaced,        ///< By one of another name.
  kSecretlySlower,  ///< Under the same name.
};

struct Conditions {
  const char* name;
  Runners runners;
  bool is_paired;
};

// Times with 2% noise; one in twenty is an outlier, 10% to 50% slower.
struct SeededSeries {
  std::vector<flopgate::LogTime> times;
  std::vector<flopgate::PairedRatio> ratios;

  SeededSeries(Random& random, const Conditions& conditions,
               const std::map<std::size_t, double>& steps, std::size_t length = 200) {
    const std::size_t switched = random.between(20, 180);
    double level = 0;
    for (std::size_t commit = 0; commit < length; ++commit) {
      const double step = steps.contains(commit) ? std::log(steps.at(commit)) : 0;
      level += step;
      std::size_t machine = conditions.runners != Runners::kOne && commit >= switched ? 1 : 0;
      if (conditions.runners == Runners::kThreeAtRandom) machine = random.between(0, 2);
      const double outlier = random.chance(0.05) ? std::log(random.between(110, 150) / 100.0) : 0;
      times.push_back(
          {commit, conditions.runners == Runners::kSecretlySlower ? 0 : machine,
           level + std::array{0.0, 0.08, -0.3}[machine] + 0.02 * random.normal() + outlier});
      if (!conditions.is_paired) continue;
      const double ratio = std::exp(step + 0.007 * random.normal());
      ratios.push_back({commit, commit, ratio, {ratio / 1.02, ratio * 1.02}});
    }
  }

  std::vector<TimeStep> steps() const { return find_time_steps(times, ratios).steps; }
};

}  // namespace

TEST_CASE("change points: 95% of 5% steps are found, and under 1% of flat series flagged") {
  const char* const asked = std::getenv("FLOPGATE_SERIES");
  const int trials = asked != nullptr ? std::stoi(asked) : 400;
  const Conditions conditions =
      GENERATE(Conditions{"one machine", Runners::kOne, false},
               Conditions{"three machines", Runners::kThreeAtRandom, false},
               Conditions{"replaced", Runners::kReplaced, false},
               Conditions{"paired, one machine", Runners::kOne, true},
               Conditions{"paired, three machines", Runners::kThreeAtRandom, true},
               Conditions{"paired, replaced", Runners::kReplaced, true},
               Conditions{"paired, secretly slower", Runners::kSecretlySlower, true});
  Random random(7);
  double found = 0;
  double covered = 0;
  double flagged = 0;
  double doubled = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const std::size_t at = random.between(10, 190);
    const double ratio = trial % 2 == 0 ? 1.05 : 1 / 1.05;
    const std::vector<TimeStep> steps = SeededSeries(random, conditions, {{at, ratio}}).steps();
    found += std::ranges::any_of(steps, [&](const TimeStep& step) {
      return step.commit + 2 >= at && step.commit <= at + 2 && (step.size > 0) == (ratio > 1);
    });
    covered += std::ranges::any_of(steps, [&](auto& s) { return s.first <= at && at <= s.last; });
    doubled += steps.size() > 1;
    flagged += !SeededSeries(random, conditions, {}).steps().empty();
  }
  const std::string figures = fmt::format(
      "{}: found {:.1f}%, in range {:.1f}%, second step {:.2f}%, flagged {:.2f}%", conditions.name,
      100 * found / trials, 100 * covered / trials, 100 * doubled / trials, 100 * flagged / trials);
  if (asked != nullptr) WARN(figures);
  INFO(figures);
  // Without pairs, a step near the day when the machine was replaced must pass for the machine's.
  const bool is_ambiguous = conditions.runners == Runners::kReplaced && !conditions.is_paired;
  CHECK(found / trials >= (is_ambiguous ? 0.83 : 0.95));
  CHECK(covered / trials >= (is_ambiguous ? 0.83 : 0.93));
  CHECK(doubled / trials < 0.01);
  CHECK(flagged / trials < 0.01);
}

TEST_CASE("change points: a slowdown that was soon reverted shows in a long series") {
  Random random(11);
  const std::vector<TimeStep> steps = SeededSeries(random, {"", Runners::kThreeAtRandom, false},
                                                   {{900, 1.2}, {912, 1 / 1.2}, {1500, 0.5}}, 2000)
                                          .steps();
  REQUIRE(steps.size() == 3);
  CHECK(steps[0].commit == 900);
  CHECK(std::exp(steps[0].size) == Approx(1.2).margin(0.03));
  CHECK(steps[1].commit == 912);
  CHECK(steps[2].commit == 1500);
  CHECK(std::exp(steps[2].size) == Approx(0.5).margin(0.01));
}

TEST_CASE("change points: a step on the day of a new machine shows only in pairs") {
  std::vector<flopgate::LogTime> times;
  for (std::size_t commit = 0; commit < 20; ++commit) {
    times.push_back({commit, commit / 10, commit < 10 ? 0 : std::log(2 * 1.1)});
  }
  CHECK(find_time_steps(times, {}).steps.empty());

  const auto [steps, levels, is_restless] = find_time_steps(times, {{10, 10, 1.1, {1.09, 1.11}}});
  REQUIRE(steps.size() == 1);
  CHECK(steps[0].commit == 10);
  CHECK(steps[0].is_paired);
  CHECK(std::exp(levels.at(1) - levels.at(0)) == Approx(2));
}

TEST_CASE("change points: a step just before a new machine shows, though that starts badly") {
  std::vector<flopgate::LogTime> times;
  for (std::size_t commit = 0; commit < 40; ++commit) {
    times.push_back({commit, commit / 20, commit < 17 ? 0 : 0.1});
  }
  times[20].value = 0.2;
  const std::vector<TimeStep> steps = find_time_steps(times, {}).steps;
  REQUIRE(steps.size() == 1);
  CHECK(steps[0].commit == 17);
}

TEST_CASE("change points: many records of one commit, and a wide interval, prove nothing") {
  std::vector<flopgate::LogTime> times;
  for (std::size_t commit = 0; commit < 20; ++commit) {
    times.insert(times.end(), commit == 19 ? 12 : 1, {commit, 0, commit == 19 ? 0.2 : 0});
  }
  CHECK(find_time_steps(times, {{19, 19, 1.2, {0.9, 1.6}}}).steps.empty());
  CHECK(find_time_steps({}, {}).steps.empty());
  CHECK(find_time_steps({{0, 0, 1}}, {}).steps.empty());
}

TEST_CASE("change points: ten slowdowns of 2% show, but not the same moves up and down") {
  std::vector<flopgate::LogTime> times;
  std::vector<flopgate::PairedRatio> creeping;
  std::vector<flopgate::PairedRatio> relinked;
  for (std::size_t commit = 0; commit < 10; ++commit) {
    times.push_back({commit, commit, 0});
    creeping.push_back({commit, commit, 1.02, {1.015, 1.025}});
    const double ratio = commit % 2 == 0 ? 1.02 : 0.98;
    relinked.push_back({commit, commit, ratio, {ratio - 0.005, ratio + 0.005}});
  }
  CHECK(find_time_steps(times, creeping).steps.size() == 10);
  CHECK(find_time_steps(times, relinked).steps.empty());
}

TEST_CASE("change points: a paired ratio that is a little off makes no second step") {
  Random random(13);
  SeededSeries series(random, {"", Runners::kThreeAtRandom, true}, {{1000, 1.08}}, 2000);
  series.ratios[1000] = {1000, 1000, 1.095, {1.07, 1.12}};
  CHECK(series.steps().size() == 1);
}

TEST_CASE("change points: noise of any shape makes none, and hides no step of 30%") {
  Random random(17);
  double wander = 0;
  const std::map<std::string, std::function<double()>> noises = {
      {"bands", [&] { return 0.01 * random.normal() + 0.25 * random.between(0, 2); }},
      {"a rare band", [&] { return 0.01 * random.normal() + (random.chance(0.2) ? 2 : 0); }},
      {"heavy tails", [&] { return 0.03 * random.cauchy(); }},
      {"a coarse clock", [&] { return random.chance(0.1) ? 0.05 : 0; }},
      {"wander", [&] {
         return 0.02 * random.normal() + (wander = 0.85 * wander + 0.015 * random.normal());
       }}};
  for (const auto& [name, noise] : noises) {
    constexpr int kTrials = 30;
    int flagged = 0;
    int found = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<flopgate::LogTime> times;
      for (std::size_t commit = 0; commit < 400; ++commit) times.push_back({commit, 0, noise()});
      flagged += find_time_steps(times, {}).steps.empty() ? 0 : 1;
      const std::size_t at = random.between(50, 350);
      for (flopgate::LogTime& time : times) time.value += time.commit >= at ? std::log(1.3) : 0;
      found += std::ranges::any_of(find_time_steps(times, {}).steps, [&](const TimeStep& step) {
        return step.size > 0 && step.commit + 10 >= at && step.commit <= at + 10;
      });
    }
    INFO(name);
    CHECK(flagged <= 1);
    CHECK(found >= 27);
  }
}

TEST_CASE("change points: a cut's chance is no less than how often shuffles do as well") {
  Random random(19);
  std::vector<flopgate::LogTime> times(60);
  std::array<int, 3> within{};
  constexpr std::array kChances = {0.2, 0.05, 0.01};
  constexpr int kTrials = 2000;
  for (int trial = 0; trial < kTrials; ++trial) {
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = {i, i % 3 / 2, random.cauchy()};
    const double chance = flopgate::clearest_cut(times).chance;
    for (std::size_t i = 0; i < kChances.size(); ++i) within[i] += chance <= kChances[i] ? 1 : 0;
  }
  CHECK(within[0] > 0);
  for (std::size_t i = 0; i < kChances.size(); ++i) CHECK(within[i] <= kChances[i] * kTrials);
}

TEST_CASE("change points: a time that keeps flipping, or creeps, blames no commit") {
  Random random(23);
  const bool flips = GENERATE(true, false);
  std::vector<flopgate::LogTime> times;
  for (std::size_t commit = 0; commit < 1000; ++commit) {
    const double level =
        flips ? 0.3 * static_cast<double>(commit / 25 % 2) : 0.0003 * static_cast<double>(commit);
    times.push_back({commit, 0, level + 0.02 * random.normal()});
  }
  const flopgate::TimeSteps found = find_time_steps(times, {});
  CHECK(found.steps.empty());
  CHECK(found.is_restless);
}

TEST_CASE("change points: slow spells that fall together by chance are no step") {
  Random random(29);
  int flagged = 0;
  for (int trial = 0; trial < 30; ++trial) {
    std::vector<flopgate::LogTime> times;
    double level = 0;
    for (std::size_t commit = 0; commit < 1200; ++commit) {
      if (commit % 5 == 0) level = (random.chance(0.08) ? 0.4 : 0) + 0.015 * random.normal();
      times.push_back({commit, 0, level + 0.02 * random.normal()});
    }
    flagged += find_time_steps(times, {}).steps.empty() ? 0 : 1;
  }
  CHECK(flagged <= 2);
}
