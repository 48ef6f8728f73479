// Finds which benchmark of the head is which of the base, and whose policy judges it.
#pragma once

#include <vector>

#include "verdict/subject.hpp"

namespace flopgate {

/// Pairs by identity, then by alias, then by a name that moved to another executable or suite. What
/// the base has follows the base's policy. The head's order is kept, and removed benchmarks follow.
std::vector<Subject> pair_up(std::vector<Benchmark> base, std::vector<Benchmark> head,
                             const Sides& sides);

/// Stand-ins for the benchmarks that the base cannot list: those that the baselines record.
std::vector<Benchmark> stand_ins(const Sides& sides);

/// Adds the benchmarks of an executable that cannot list them without its GPU: those that the other
/// side lists for it, or else those that its own side's baselines record.
void add_unlisted(std::vector<Benchmark>& listed, const std::string& suite,
                  const std::string& executable, const std::vector<Benchmark>& other_side,
                  const Baselines& baselines);

/// Whether the head identifies this benchmark by its label, which only running it reveals.
bool is_identified_by_label(const Benchmark& benchmark, const Sides& sides);

/// Once they have run: renames those identified by label, and pairs all again.
std::vector<Subject> pair_by_label(std::vector<Subject> subjects, const Sides& sides);

}  // namespace flopgate
