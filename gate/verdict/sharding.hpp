#pragma once

#include <functional>
#include <map>
#include <string>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Says which shard a benchmark is in. Jobs may list different benchmarks, so that depends only on
/// its name and on what is committed: those in the baselines are dealt out evenly, and any other
/// goes by a hash.
class Sharding {
 public:
  /// `is_covered` says whether the check, as a whole, covers an entry of the baselines.
  Sharding(int count, const Sides& sides,
           const std::function<bool(const BenchmarkId&)>& is_covered);

  /// From 1.
  int shard_of(const Subject& subject) const;

 private:
  std::string group_of(const RuleTarget& target) const;

  int count_;
  const Config& config_;
  std::map<std::string, int> dealt_;  ///< By group.
};

/// "2/4". Throws Error for anything else, or past kMostShards.
Shard parse_shard(std::string_view text);

}  // namespace flopgate
