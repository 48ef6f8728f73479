// Holds a few rows of a sample's outputs against double precision, in time linear in its length.
// Each returns what is wrong, or an empty string. The tolerances suit the samples' random inputs.
#pragma once

#include <string>

#include "reference/sample.hpp"

namespace flopgate::attention::reference {

/// Rows of `out`, and of `lse` unless that is empty. `slack` multiplies the tolerance of `out`.
std::string spot_check_forward(const Sample& sample, double slack = 1);

/// Rows of `d_q`, `d_k` and `d_v`. It trusts `out` and `lse`, so check those first.
std::string spot_check_backward(const Sample& sample);

}  // namespace flopgate::attention::reference
