#include "flops/pairs.hpp"

#include <algorithm>

#include "flops/masks.hpp"

namespace flopgate {
namespace {

Integer exact_pairs(const Mask& mask, const Integer& queries, const Integer& keys) {
  if (mask.kind == Mask::kWindow) return window_pairs(queries, keys, mask.keys);
  if (mask.kind == Mask::kChunked) return chunked_pairs(queries, keys, mask.keys);
  return mask.kind == Mask::kCausal ? causal_pairs(queries, keys) : queries * keys;
}

// An area holds half of each cell on the diagonal. A row with a full window gets that half back
// at the window's far edge.
Integer rows_short_of_half_a_cell(const Mask& mask, const Integer& queries, const Integer& keys) {
  if (mask.kind == Mask::kNone) return 0;
  if (mask.kind != Mask::kWindow) return queries;
  return std::clamp<Integer>(mask.keys - (keys - queries), 0, queries);
}

Integer document_half_pairs(const Mask& mask, const Integer& queries, const Integer& keys,
                            Convention pairs) {
  const Integer exact = 2 * exact_pairs(mask, queries, keys);
  return pairs == Convention::kArea ? exact - rows_short_of_half_a_cell(mask, queries, keys)
                                    : exact;
}

}  // namespace

Integer queries_of(const Workload& workload) {
  return integer_of(workload.pass == Pass::kDecode ? workload.new_tokens : workload.seq);
}

Integer half_pairs(const Mask& mask, const Workload& workload) {
  const Integer queries = queries_of(workload);
  const Integer keys = integer_of(workload.seq);
  if (workload.pairs == Convention::kDense) return 2 * queries * keys;
  if (workload.documents.empty()) return document_half_pairs(mask, queries, keys, workload.pairs);
  Integer sum = 0;
  for (const Count& document : workload.documents) {
    const Integer length = integer_of(document);
    sum += document_half_pairs(mask, length, length, workload.pairs);
  }
  return sum;
}

}  // namespace flopgate
