#include "judge/checks.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

namespace {

// Samples of functions that `main` calls, and that take these times.
CallProfile sampled_from(const std::vector<double>& times, int samples, Random& random) {
  CallProfile profile{.places = {{"main", Edit::kSame}},
                      .samples = static_cast<std::size_t>(samples)};
  std::mt19937 engine(random.between(0, 1 << 30));
  std::discrete_distribution<int> draw(times.begin(), times.end());
  for (std::size_t i = 0; i < times.size(); ++i)
    profile.places.push_back({std::to_string(i), Edit::kSame});
  for (int i = 0; i < samples; ++i)
    profile.stacks.push_back({.places = {0, 1 + draw(engine)}, .amount = 1});
  return profile;
}

Check explained(CallProfile base, CallProfile head, double ratio) {
  const Result ran{.outcome = Outcome::kRan};
  BenchmarkPair pair{Benchmark{.result = ran}, Benchmark{.result = ran}};
  pair.base->profiles[Metric::kTime] = std::move(base);
  pair.head->profiles[Metric::kTime] = std::move(head);
  std::vector<Check> checks = {{.status = Status::kWorse, .base = 100.0, .ratio = ratio}};
  add_causes(pair, checks);
  return checks[0];
}

}  // namespace

TEST_CASE("the function that was slowed is the first cause, whatever its size") {
  Random random(16);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<double> times(random.between(1, 30));
    double total = 0;
    for (double& time : times) total += time = std::exp(2 * random.normal());
    const CallProfile base = sampled_from(times, 2000, random);
    const int guilty = random.between(0, static_cast<int>(times.size()) - 1);
    times[guilty] += 0.15 * total;
    const Check check = explained(base, sampled_from(times, 2000, random), 1.15);
    REQUIRE(!check.causes.empty());
    CHECK(check.causes[0].function == std::to_string(guilty));
    double head = 0;
    for (const StackChange& stack : check.stacks) head += stack.head;
    CHECK(head == Approx(115));
  }
}

TEST_CASE("a changed function answers for the unchanged one that it calls more often") {
  const std::vector<CodePlace> places = {{"main", Edit::kChanged},
                                         {"search", Edit::kChanged},
                                         {"compare", Edit::kSame},
                                         {"memcmp", Edit::kForeign}};
  const auto profile = [&](double seconds) {
    return CallProfile{
        places, {{.places = {0}, .amount = 5}, {.places = {0, 1, 2, 3}, .amount = seconds}}, 1000};
  };
  const Check check = explained(profile(5), profile(10), 1.5);
  REQUIRE(check.causes.size() == 1);
  CHECK(check.causes[0].function == "search");
  CHECK(check.causes[0].callee == "compare");
  CHECK(check.causes[0].share == Approx(1));
}

TEST_CASE("set-up that cannot be told from the timed part is not blamed") {
  const auto profile = [](double seconds) {
    return CallProfile{{{"load", Edit::kSame}, {"kernel", Edit::kSame}},
                       {{.places = {0}, .amount = 8}, {.places = {1}, .amount = seconds}},
                       5000,
                       true};
  };
  const Check check = explained(profile(2), profile(3), 1.5);
  REQUIRE(check.causes.size() == 1);
  CHECK(check.causes[0].function == "kernel");
}
