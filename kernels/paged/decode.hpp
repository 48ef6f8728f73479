#pragma once

#include "core/checked.hpp"

namespace flopgate::attention::detail {

/// Runs a call whose `query_len` is 1, with no bias or block mask, on up to `threads` threads; 0
/// leaves their number to OpenMP.
void decode(const CheckedPaged& paged, int threads);

}  // namespace flopgate::attention::detail
