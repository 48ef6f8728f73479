// The FLOPs of one benchmark on one side: by its formula, and by its own claim.
#pragma once

#include <map>
#include <string>

#include "verdict/baselines.hpp"
#include "verdict/benchmark.hpp"

namespace flopgate {

struct Work {
  Counts counts;
  std::map<Metric, std::string> errors;  ///< Why a count that should exist does not.
  /// How far the claim may be from another count and still agree with it, as a share.
  double claim_slack = 0;

  /// Whether `count`, of this metric, stands for the same number as `other`.
  bool agrees(Metric metric, const Count& count, const Count& other) const;
};

/// Counts the work of a benchmark that ran.
Work work_of(const Benchmark& benchmark, const Config& config, double claim_tolerance);

/// The count of one metric, if `counts` is not null and has it.
std::optional<Count> count_in(const Counts* counts, Metric metric);

}  // namespace flopgate
