#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {
namespace {

/// The derivative of sum(out * d_out) by one element of an input, from the forward reference alone.
double central_difference(const Sample& sample, Buffer Sample::*input, std::int64_t index) {
  constexpr float kStep = 0x1p-10F;
  Sample moved = sample;
  moved.*input = Buffer(DType::f32, (sample.*input).floats());
  moved.d_out = {};
  const std::vector<float> d_out = sample.d_out.floats();
  const auto loss_at = [&](float value) {
    (moved.*input).set(index, value);
    return std::inner_product(d_out.begin(), d_out.end(), reference::exact(moved).out.begin(), 0.0);
  };
  const float below = (sample.*input).get(index) - kStep;
  const float above = (sample.*input).get(index) + kStep;
  return (loss_at(above) - loss_at(below)) / (static_cast<double>(above) - below);
}

void check_gradient(const Sample& sample, Buffer Sample::*input, Buffer Sample::*gradient) {
  std::vector<std::int64_t> indices;
  std::vector<double> expected;
  double largest = 0;
  for (std::int64_t i = 0; i < (sample.*input).size(); i += (sample.*input).size() / 12 + 1) {
    indices.push_back(i);
    expected.push_back(central_difference(sample, input, i));
    largest = std::max(largest, std::abs(expected.back()));
  }
  REQUIRE(largest > 0.05);
  on_every_backend([&](const Backend& on) {
    const Sample result = run(on, sample);
    std::vector<double> actual(indices.size());
    std::ranges::transform(indices, actual.begin(),
                           [&](std::int64_t i) { return (result.*gradient).get(i); });
    CHECK(reference::max_error(actual, expected) <
          largest * (1e-5 + 8 * rounding_of(sample.dtype())));
  });
}

}  // namespace

TEST_CASE("gradients match finite differences") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(7)) {
      const Sample sample = make_sample(dtype, {1, 4, 2, 11, 13, 6, 5}, mask, 1);
      INFO(sample.describe());
      check_gradient(sample, &Sample::q, &Sample::d_q);
      check_gradient(sample, &Sample::k, &Sample::d_k);
      check_gradient(sample, &Sample::v, &Sample::d_v);
    }
  }
}

}  // namespace flopgate::attention::test
