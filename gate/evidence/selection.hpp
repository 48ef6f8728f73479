// Which benchmarks a command, or one shard of it, covers.
#pragma once

#include "evidence/evidence.hpp"

namespace flopgate {

class NoMatch : public Error {
  using Error::Error;
};

/// Throws NoMatch, with the nearest name, if one of an option's globs matches none of the names.
void require_matches(const std::string& option, const Strings& globs, const Strings& names);

/// The pairs that may be selected. Which of those that a label identifies are, only a run shows.
BenchmarkPairs candidates(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head,
                          const Sides& sides, const Selection& selection);

/// The pairs that are, once the candidates have run. Throws NoMatch for a filter that matches
/// neither a benchmark nor one of `other_names`.
BenchmarkPairs select(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head,
                      const Sides& sides, const Selection& selection, Strings other_names);

/// The part of the policy's rate for base against head; other shards and drift have the rest.
double false_alarm_rate(const Sides& sides, const Selection& selection, bool measures_drift);

/// "2/4". Throws Error for anything else, or past kMostShards.
Shard parse_shard(std::string_view text);

}  // namespace flopgate
