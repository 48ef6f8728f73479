// Query-key pairs of one head in each convention. They are counted in halves, which keeps an area
// a whole number.
#pragma once

#include "flops/exact.hpp"
#include "flops/models/model.hpp"
#include "flops/models/workload.hpp"

namespace flopgate {

/// The tokens of one sequence that go through the model.
Integer queries_of(const Workload& workload);

/// The lengths of the documents in one sequence; without packing, that of the sequence.
std::vector<Integer> lengths_of(const Workload& workload);

Integer exact_pairs(const Mask& mask, const Integer& queries, const Integer& keys);

/// Twice the pairs of one sequence. Windows and chunks start anew with each packed document.
Integer half_pairs(const Mask& mask, const Workload& workload);

}  // namespace flopgate
