// Finds which benchmark of the head is which of the base, and whose policy judges it.
#pragma once

#include <vector>

#include "evidence/evidence.hpp"

namespace flopgate {

/// Pairs by identity, then by alias, then by a name that moved to another executable or suite. What
/// the base has follows the base's policy. The head's order is kept, and removed benchmarks follow.
BenchmarkPairs pair_up(std::vector<Benchmark> base, std::vector<Benchmark> head,
                       const Sides& sides);

/// Whether the head identifies this benchmark by its label, which only running it reveals.
bool is_identified_by_label(const Benchmark& benchmark, const Sides& sides);

/// Once they have run: renames those identified by label, and pairs all again.
BenchmarkPairs pair_by_label(BenchmarkPairs pairs, const Sides& sides);

}  // namespace flopgate
