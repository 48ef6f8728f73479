// The baselines under which the head would pass.
#pragma once

#include <functional>

#include "evidence/evidence.hpp"

namespace flopgate {

/// Stands for the reason in the command that a report offers.
inline constexpr const char* kReasonToFillIn = "WHY";

/// What to accept besides counts and removals.
struct Acceptance {
  std::optional<Allowance>
      slower;  ///< In place of any of this change for the same glob and metric.
  std::string reason;
  std::optional<std::string> reference;      ///< A commit.
  std::optional<std::string> reference_for;  ///< A glob, if it moves only for some benchmarks.
  Strings drops;              ///< Globs on those that are gone, although a new one resembles them.
  BenchmarkPairs unselected;  ///< The new benchmarks that the evidence does not cover.
  BenchmarkPairs timed;       ///< Those that `slower` matches, with their samples.
  std::optional<std::string> machine;  ///< Stores the head's samples as its timings.
  /// Whether a stored benchmark that the evidence does not cover stays.
  std::function<bool(const BenchmarkId&)> keeps = [](const BenchmarkId&) { return true; };
};

/// The head's baselines with the evidence's counts and their rises, and without what is gone.
/// Throws Error if a benchmark, a formula or a claim is in error, or a rename would be dropped.
Baselines accept(const Evidence& evidence, const Acceptance& acceptance);

/// The checks that an acceptance settles without any timing.
Report judge_acceptance(const Evidence& evidence);

}  // namespace flopgate
