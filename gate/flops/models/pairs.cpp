#include "flops/models/pairs.hpp"

#include <fmt/format.h>

#include "flops/masks.hpp"

namespace flopgate {
namespace {

// An area holds half of each cell on the diagonal. A row with a full window gets that half back
// at the window's far edge.
Integer rows_short_of_half_a_cell(const Mask& mask, const Integer& queries, const Integer& keys) {
  if (mask.kind == Mask::kWindow || mask.kind == Mask::kTop) {
    return std::clamp<Integer>(mask.keys - (keys - queries), 0, queries);
  }
  const bool ends_at_diagonal =
      mask.kind == Mask::kCausal || mask.kind == Mask::kChunked || mask.kind == Mask::kTopBlocks;
  return ends_at_diagonal ? queries : 0;
}

}  // namespace

std::string describe(const Mask& mask) {
  const std::string keys = Count(mask.keys).grouped();
  switch (mask.kind) {
    case Mask::kCausal:
      return "causal";
    case Mask::kWindow:
      return "window of " + keys;
    case Mask::kChunked:
      return "chunks of " + keys;
    case Mask::kBand:
      return "two-way window of " + keys;
    case Mask::kTop:
      return "top " + keys;
    case Mask::kTopBlocks:
      return fmt::format("top {}, in blocks of {}", keys, mask.block);
    case Mask::kCompressed:
      return fmt::format("compressed by {}{}", mask.block, mask.keys > 0 ? ", top " + keys : "");
    case Mask::kNone:
      break;
  }
  return "no mask";
}

Integer queries_of(const Workload& workload) {
  return integer_of(workload.pass == Pass::kDecode ? workload.new_tokens : workload.seq);
}

std::vector<Integer> lengths_of(const Workload& workload) {
  if (workload.documents.empty()) return {integer_of(workload.seq)};
  std::vector<Integer> lengths;
  lengths.reserve(workload.documents.size());
  for (const Count& document : workload.documents) lengths.push_back(integer_of(document));
  return lengths;
}

Integer exact_pairs(const Mask& mask, const Integer& queries, const Integer& keys) {
  switch (mask.kind) {
    case Mask::kCausal:
      return causal_pairs(queries, keys);
    case Mask::kWindow:
    case Mask::kTop:
      return window_pairs(queries, keys, mask.keys);
    case Mask::kChunked:
      return chunked_pairs(queries, keys, mask.keys);
    case Mask::kBand:
      return band_pairs(queries, keys, mask.keys);
    case Mask::kTopBlocks:
      return block_pairs(queries, keys, mask.keys, mask.block);
    case Mask::kCompressed:
      return compressed_pairs(queries, keys, mask.keys, mask.block);
    case Mask::kNone:
      break;
  }
  return queries * keys;
}

Integer half_pairs(const Mask& mask, const Workload& workload) {
  if (workload.pairs == Convention::kDense) {
    const Size keys_in_entry = mask.kind == Mask::kCompressed ? mask.block : 1;
    return 2 * queries_of(workload) * (integer_of(workload.seq) / keys_in_entry);
  }
  Integer sum = 0;
  for (const Integer& keys : lengths_of(workload)) {
    const Integer queries = workload.pass == Pass::kDecode ? queries_of(workload) : keys;
    sum += 2 * exact_pairs(mask, queries, keys);
    if (workload.pairs == Convention::kArea) sum -= rows_short_of_half_a_cell(mask, queries, keys);
  }
  return sum;
}

}  // namespace flopgate
