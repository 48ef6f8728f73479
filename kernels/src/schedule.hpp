#pragma once

#include <vector>

#include "problem.hpp"

namespace flopgate::attention::detail {

/// Cuts the problem into blocks in the order to hand them out: KV head by KV head, which keeps K
/// and V in cache, and longest first within each, so that threads finish together.
std::vector<Block> schedule(const Problem& problem);

}  // namespace flopgate::attention::detail
