// The FLOPs of one benchmark on one side: by its formula, and by its own claim.
#pragma once

#include <map>
#include <string>

#include "verdict/subject.hpp"

namespace flopgate {

struct Work {
  Counts counts;
  std::map<Metric, std::string> errors;  ///< Why a count that should exist does not.
  /// How far the claim may be from another count and still agree with it, as a share.
  double claim_slack = 0;

  /// Whether `count`, of this metric, stands for the same number as `other`.
  bool agrees(Metric metric, const Count& count, const Count& other) const;
};

struct Works {
  Work base;  ///< Empty unless the base ran it.
  Work head;
  double claim_tolerance;
};

/// Counts the work of a benchmark that the head ran, each side by its own description.
Works works_of(const Subject& subject, const Sides& sides);

/// The count of one metric, if `counts` is not null and has it.
std::optional<Count> count_in(const Counts* counts, Metric metric);

}  // namespace flopgate
