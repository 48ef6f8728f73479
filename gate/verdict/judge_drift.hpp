// Drift: the head's time against a reference commit's, and who is to answer for it.
#pragma once

#include <optional>
#include <string>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// The commit to measure against: the base's reference, or the head's where the base has none.
std::optional<std::string> reference_of(const Sides& sides);

/// Whether the change moves or drops the base's reference, and so accepts the drift from it.
bool moves_reference(const Sides& sides);

/// The accepted check that shows a reference being set, moved or dropped.
std::optional<Check> judge_reference(const Sides& sides);

/// A benchmark's policy as it holds between reference and head.
Policy drift_policy(Policy policy);

/// The same between base and head, for telling whether a change adds to the drift.
Policy share_policy(Policy policy);

/// The evidence on one benchmark's drift.
struct Drift {
  const Subject& change;         ///< Base against head, as the check timed them.
  Subject total;                 ///< The reference stands in `base`.
  std::optional<Subject> share;  ///< `change` again, under share_policy.
};

/// Whether the verdict hangs on a closer look at the change's own share.
bool needs_share(const Drift& drift, const Sides& sides);

Check judge_drift(const Drift& drift, const Sides& sides);

}  // namespace flopgate
