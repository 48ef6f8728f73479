#include <cmath>
#include <limits>

#include "helpers.hpp"

namespace flopgate::attention::test {

TEST_CASE("exp2 keeps its stated error bound") {
  constexpr int kSteps = 100'003;
  std::vector<float> points;
  for (const double lowest : {-1.0, -125.0}) {
    for (int i = 0; i <= kSteps; ++i) points.push_back(static_cast<float>(lowest * i / kSteps));
  }
  on_every_instruction_set([&] {
    std::vector<float> powers = points;
    detail::best_kernels().exp2(powers);
    int beyond_bound = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double error = std::abs(powers[i] / std::exp2(static_cast<double>(points[i])) - 1);
      beyond_bound += error < 2.5e-7 ? 0 : 1;
    }
    CHECK(beyond_bound == 0);
  });
}

TEST_CASE("exp2 is exact at the ends of its range and keeps NaN") {
  using Limits = std::numeric_limits<float>;
  on_every_instruction_set([] {
    std::vector<float> values{0, -3, -125.5F, -1e9F, Limits::lowest(), -Limits::infinity()};
    detail::best_kernels().exp2(values);
    CHECK(values == std::vector<float>{1, 0.125F, 0, 0, 0, 0});

    values = {Limits::quiet_NaN()};
    detail::best_kernels().exp2(values);
    CHECK(std::isnan(values[0]));
  });
}

}  // namespace flopgate::attention::test
