#include <cmath>
#include <limits>

#include "kernels/emulation.hpp"
#include "kernels/only_target.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {
namespace {

std::vector<detail::Kernels> all_kernels() {
  std::vector<detail::Kernels> all = emulated_kernels();
  for (const std::int64_t target : detail::usable_targets()) {
    const OnlyTarget only(target);
    for (const DType dtype : {DType::f32, DType::bf16}) {
      all.push_back(detail::best_kernels(dtype));
      REQUIRE(all.back().target == target);
    }
  }
  return all;
}

}  // namespace

TEST_CASE("exp2 keeps its stated error bound") {
  constexpr int kSteps = 50'021;
  std::vector<float> points;
  for (const double end : {-1.0, -115.0, 9.0}) {
    for (int i = 0; i <= kSteps; ++i) points.push_back(static_cast<float>(end * i / kSteps));
  }
  for (const detail::Kernels& kernels : all_kernels()) {
    INFO(kernels.target_name);
    std::vector<float> powers = points;
    kernels.exp2(powers);
    int beyond_bound = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double error = std::abs(powers[i] / std::exp2(static_cast<double>(points[i])) - 1);
      beyond_bound += error < (kernels.pairs ? 1.02e-4 : 2.5e-7) ? 0 : 1;
    }
    CHECK(beyond_bound == 0);
  }
}

TEST_CASE("exp2 is exact at whole numbers and the end of its range, and keeps NaN") {
  using Limits = std::numeric_limits<float>;
  for (const detail::Kernels& kernels : all_kernels()) {
    INFO(kernels.target_name);
    std::vector<float> values{8, 0, -3, -115.5F, -1e9F, Limits::lowest(), -Limits::infinity()};
    kernels.exp2(values);
    CHECK(values == std::vector<float>{256, 1, 0.125F, 0, 0, 0, 0});

    values = {Limits::quiet_NaN()};
    kernels.exp2(values);
    CHECK(std::isnan(values[0]));
  }
}

TEST_CASE("tanh keeps its stated error bound, and NaN") {
  using Limits = std::numeric_limits<float>;
  std::vector<float> points{1e-30F, 1e30F, Limits::infinity(), -Limits::infinity()};
  for (int i = -50'000; i < 50'000; ++i) points.push_back((static_cast<float>(i) + 0.5F) / 4999);
  for (const detail::Kernels& kernels : all_kernels()) {
    INFO(kernels.target_name);
    std::vector<float> values = points;
    values.push_back(Limits::quiet_NaN());
    kernels.tanh(values);
    int beyond_bound = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double error = std::abs(values[i] / std::tanh(static_cast<double>(points[i])) - 1);
      beyond_bound += error < 4e-7 ? 0 : 1;
    }
    CHECK(beyond_bound == 0);
    CHECK(std::isnan(values.back()));
  }
}

}  // namespace flopgate::attention::test
