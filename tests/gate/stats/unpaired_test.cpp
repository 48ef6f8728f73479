#include "stats/unpaired.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

TEST_CASE("Welch's interval equals the textbook's") {
  // Equal relative errors of 1% with 10 degrees of freedom each: t(0.99, 20) is 2.528.
  const Summary side{100, 1, 10, {97, 103}};
  const Estimate estimate = estimate_unpaired(side, side, {0.9, 1.1}, 0.001);
  CHECK(std::log(estimate.interval->high) == Approx(2.528 * 0.01 * std::sqrt(2)).epsilon(0.001));
}

TEST_CASE("one disturbed repetition hides no slowdown") {
  const Estimate estimate =
      estimate_unpaired(summarise({100, 101, 99, 100, 900}), summarise({120, 121, 119, 120, 120}),
                        {0.95, 1.05}, 0.001);
  CHECK(estimate.finding == Finding::kWorse);
  CHECK(estimate.ratio == Approx(1.2).margin(0.01));
}

TEST_CASE("unpaired repetitions at the tolerance fail about as rarely as asked") {
  Random random(6);
  const auto sample = [&](double centre) {
    std::vector<double> values(10);
    for (double& value : values) value = centre * (1 + 0.03 * random.normal());
    return summarise(values);
  };
  int alarms = 0;
  for (int i = 0; i < 3000; ++i) {
    const Estimate estimate = estimate_unpaired(sample(100), sample(105), {0.95, 1.05}, 0.01);
    alarms += estimate.finding == Finding::kWorse ? 1 : 0;
  }
  CHECK(alarms > 10);
  CHECK(alarms < 50);
}
