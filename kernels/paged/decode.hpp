#pragma once

#include <span>

#include "src/problem.hpp"

namespace flopgate::attention::detail {

/// Whether a request's head is one for `decode`.
inline bool suits_decode(const Head& head) {
  return head.query_len == 1 && !head.operation->has_pair_terms();
}

/// Attends for all heads of some requests on up to `threads` threads; 0 leaves that to OpenMP.
void decode(const CheckedForward& call, std::span<const Head> heads, int threads);

}  // namespace flopgate::attention::detail
