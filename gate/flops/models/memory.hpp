// What a text model holds in memory, and what a decoding step reads of it.
#pragma once

#include "flops/exact.hpp"
#include "flops/models/model.hpp"
#include "flops/models/workload.hpp"

namespace flopgate {

Integer parameters_of(const Model& model);

/// Without the experts that a token does not meet, and without idle layers.
Integer active_parameters_of(const Model& model);

/// Keys, values and recurrent states, once every sequence has its full length.
Integer cache_bytes_of(const Model& model, const Workload& workload);

/// Each weight that the new tokens meet, and all of the cache that they see, once. Tokens are taken
/// to pick different experts and different top keys.
Integer decode_bytes_of(const Model& model, const Workload& workload);

}  // namespace flopgate
