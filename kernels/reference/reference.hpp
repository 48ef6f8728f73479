// Attention by its definition, in double precision. It shares no code with the kernel, not even
// the mask, so that one mistake cannot pass in both.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/sample.hpp"

namespace flopgate::attention::reference {

/// Whether `query` sees `key`.
bool sees(const Mask& mask, const Shape& shape, std::int64_t query, std::int64_t key);

/// One row of the right output, counting rows through [batch][heads][query_len].
std::vector<double> expected_row(const Sample& sample, std::int64_t row);

/// The largest absolute difference, or infinity if either side holds a NaN.
double max_error(std::span<const float> actual, std::span<const double> expected);

}  // namespace flopgate::attention::reference
