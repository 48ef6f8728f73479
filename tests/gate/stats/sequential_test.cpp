#include "stats/intervals.hpp"

#include <numeric>

#include "support/catch.hpp"

using namespace flopgate;

TEST_CASE("the exact chance that a bound is ever wrong is within its risk") {
  const double risk = GENERATE(0.01, 1e-3, 1e-6);
  // Follows every run of fair coins that has not yet pushed the lower bound past the true median.
  std::vector<double> chance_of_wins = {1};
  double wrong = 0;
  for (std::size_t n = 1; n <= 600; ++n) {
    chance_of_wins.push_back(0);
    for (std::size_t k = n; k > 0; --k)
      chance_of_wins[k] = (chance_of_wins[k] + chance_of_wins[k - 1]) / 2;
    chance_of_wins[0] /= 2;
    std::vector<double> ranks(n);
    std::iota(ranks.begin(), ranks.end(), 0);
    const double bound = median_interval(ranks, risk).low;
    for (std::size_t wins = 0; wins <= n; ++wins) {
      if (static_cast<double>(n - wins) <= bound) wrong += std::exchange(chance_of_wins[wins], 0);
    }
  }
  CHECK(wrong <= risk);
  CHECK(wrong > risk / 3);  // and it wastes little
}

TEST_CASE("a clear case is decided in few pairs and no sooner") {
  const Band band{0.95, 1.05};
  const auto finding = [&](std::size_t pairs, double ratio) {
    return estimate_paired(std::vector(pairs, ratio), band, {1e-4}).finding;
  };
  CHECK(finding(7, 1.0) == Finding::kUndecided);
  CHECK(finding(8, 1.0) == Finding::kSame);
  CHECK(finding(8, 0.7) == Finding::kBetter);
  CHECK(finding(14, 9.0) == Finding::kUndecided);
  CHECK(finding(15, 1.06) == Finding::kWorse);
}
