// How many query-key pairs of one attention head a mask leaves. All arguments are zero or more,
// and a window or chunk is at least one. Masks are aligned bottom-right: the last query stands at
// the last key, and a query before the first key sees nothing.
#pragma once

#include <vector>

#include "flops/exact.hpp"

namespace flopgate {

/// Each query sees its own key and all before it.
Integer causal_pairs(const Integer& queries, const Integer& keys);

/// Each query sees the last `window` keys, its own included.
Integer window_pairs(const Integer& queries, const Integer& keys, const Integer& window);

/// Each query sees the keys of its own chunk, up to its own.
Integer chunked_pairs(const Integer& queries, const Integer& keys, const Integer& chunk);

/// Each query sees `window` keys in each direction, its own included.
Integer band_pairs(const Integer& queries, const Integer& keys, const Integer& window);

/// Each query sees at most `most` keys, in whole blocks but for its own unfinished one.
Integer block_pairs(const Integer& queries, const Integer& keys, const Integer& most,
                    const Integer& block);

/// Each query sees one entry for each finished block, and at most `most` unless that is zero.
Integer compressed_pairs(const Integer& queries, const Integer& keys, const Integer& most,
                         const Integer& block);

/// Documents packed into one sequence, each causal within itself.
Integer packed_pairs(const std::vector<Integer>& lengths);

}  // namespace flopgate
