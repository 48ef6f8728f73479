#pragma once

#include <span>

#include "src/problem.hpp"

namespace flopgate::attention::detail {

/// Whether a request's head is one for `decode`. Many wide heads on one latent are bound by
/// arithmetic, not by memory, and fill the panels of the prefill kernel, which is then faster.
inline bool suits_decode(const Head& head) {
  const bool fills_panels = head.group() >= 64 && head.operation->shape.head_dim >= 512;
  return head.query_len == 1 && !fills_panels;
}

/// Attends for all heads of some requests on up to `threads` threads; 0 leaves that to OpenMP.
void decode(const CheckedForward& call, std::span<const Head> heads, int threads);

}  // namespace flopgate::attention::detail
