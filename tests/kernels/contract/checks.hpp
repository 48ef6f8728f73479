// What the contract's tests share.
#pragma once

#include <functional>
#include <vector>

#include "kernels/contract/backend.hpp"
#include "reference/reference.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {

using reference::Buffer;
using reference::kNaN;
using reference::Sample;

/// The dtypes to test: none, with a warning, if there is no backend.
std::vector<DType> dtypes();

/// One mask of each kind.
std::vector<Mask> every_mask(std::int64_t size);

/// About this many tiles of tokens.
std::int64_t tiles(double count);

/// The shape, with its head sizes replaced unless the backends support them.
Shape fitted(Shape shape);

/// A random sample of the fitted shape, with gradients.
Sample make_sample(DType dtype, const Shape& shape, const Mask& mask, std::uint32_t seed);

/// Half the distance from 1 to the dtype's next number.
double rounding_of(DType dtype);

void on_every_backend(const std::function<void(const Backend&)>& body);

/// The sample after the forward pass and, if it has gradients, the backward pass.
Sample run(const Backend& backend, Sample sample, int threads = 0);

/// The names of the outputs in which some bit differs.
std::string differences(const Sample& a, const Sample& b);
inline constexpr const char* kNone = "";

/// Requires each output to be within three times the unfused path's error, or within `roundings`
/// of its largest element (or of 1): with few elements, that path can be exact by luck.
void check_accuracy(const Sample& result, const reference::Results& exact,
                    const reference::Results& unfused, double roundings);

/// Runs each sample on every backend, and checks its accuracy.
void check_accuracy(const std::vector<Sample>& samples, double roundings = 0);

}  // namespace flopgate::attention::test
