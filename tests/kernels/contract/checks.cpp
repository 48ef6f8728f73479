#include "kernels/contract/checks.hpp"

#include <algorithm>
#include <cmath>
#include <future>

namespace flopgate::attention::test {
namespace {

double largest_finite(const std::vector<double>& values) {
  double largest = 1;
  for (const double value : values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

}  // namespace

std::vector<DType> dtypes() {
  if (!backends().empty()) return abilities().dtypes;
  WARN("TEST SKIPPED: this machine can run no backend");
  return {};
}

std::vector<Mask> every_mask(std::int64_t size) {
  return {Mask::none(), Mask::causal(), Mask::window(size), Mask::chunked(size)};
}

std::int64_t tiles(double count) {
  return std::llround(count * static_cast<double>(abilities().tile));
}

Shape fitted(Shape shape) {
  const std::vector<std::int64_t>& dims = abilities().dims;
  if (dims.empty()) return shape;
  if (std::ranges::count(dims, shape.head_dim) == 0) {
    shape.head_dim = dims[shape.head_dim % dims.size()];
  }
  shape.value_dim = shape.head_dim;
  return shape;
}

Sample make_sample(DType dtype, const Shape& shape, const Mask& mask, std::uint32_t seed) {
  Sample sample = reference::random_sample(fitted(shape), mask, seed, dtype);
  sample.add_gradients(seed);
  return sample;
}

double rounding_of(DType dtype) {
  if (dtype == DType::f32) return 0x1p-24;
  return dtype == DType::bf16 ? 0x1p-8 : 0x1p-11;
}

void on_every_backend(const std::function<void(const Backend&)>& body) {
  for (const auto& backend : backends()) {
    INFO("on " << backend->name());
    body(*backend);
  }
}

Sample run(const Backend& backend, Sample sample, int threads) {
  ForwardArgs forward_args = sample.forward_args();
  BackwardArgs backward_args = sample.backward_args();
  forward_args.threads = backward_args.threads = threads;
  backend.forward(forward_args);
  if (sample.d_out.size() + sample.d_k.size() > 0) backend.backward(backward_args);
  return sample;
}

std::string differences(const Sample& a, const Sample& b) {
  const auto note = [](const char* name, const Buffer& x, const Buffer& y) {
    return std::string(x == y || x.size() + y.size() == 0 ? "" : name);
  };
  return note("out ", a.out, b.out) + note("lse ", {DType::f32, a.lse}, {DType::f32, b.lse}) +
         note("d_q ", a.d_q, b.d_q) + note("d_k ", a.d_k, b.d_k) + note("d_v ", a.d_v, b.d_v) +
         note("d_bias ", a.d_bias, b.d_bias) +
         note("d_sinks ", {DType::f32, a.d_sinks}, {DType::f32, b.d_sinks});
}

void check_accuracy(const Sample& result, const reference::Results& exact,
                    const reference::Results& unfused, double roundings) {
  using reference::Results;
  const Results actual = reference::stored(result);
  const auto check = [&](const char* name, std::vector<double> Results::*tensor, double rounding) {
    INFO(result.describe() << ": " << name);
    const double error = reference::max_error(actual.*tensor, exact.*tensor);
    const double unfused_error = reference::max_error(unfused.*tensor, exact.*tensor);
    const double floor = roundings * rounding * largest_finite(exact.*tensor);
    REQUIRE(std::isfinite(unfused_error));
    CHECK(error <= std::max(3 * unfused_error, floor));
  };
  const double rounding = rounding_of(result.dtype());
  check("out", &Results::out, rounding);
  check("lse", &Results::lse, rounding);
  check("d_q", &Results::d_q, rounding);
  check("d_k", &Results::d_k, rounding);
  check("d_v", &Results::d_v, rounding);
  check("d_bias", &Results::d_bias, rounding);
  // Each is a sum over a head's rows, whose roundings add up like a random walk.
  const auto rows = static_cast<double>(result.shape.batch * result.shape.query_len);
  check("d_sinks", &Results::d_sinks, rounding * std::max(1.0, std::sqrt(rows) / 16));
}

void check_accuracy(const std::vector<Sample>& samples, double roundings) {
  std::vector<std::future<reference::Results>> exact;
  std::vector<std::future<reference::Results>> unfused;
  for (const Sample& sample : samples) {
    exact.push_back(std::async(std::launch::async, reference::exact, std::cref(sample)));
    unfused.push_back(std::async(std::launch::async, reference::unfused, std::cref(sample)));
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const reference::Results right = exact[i].get();
    const reference::Results plain = unfused[i].get();
    on_every_backend([&](const Backend& backend) {
      check_accuracy(run(backend, samples[i]), right, plain, roundings);
    });
  }
}

}  // namespace flopgate::attention::test
