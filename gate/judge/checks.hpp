// The parts of the judge, one for each kind of check.
#pragma once

#include "evidence/comparison.hpp"
#include "judge/judge.hpp"

namespace flopgate {

// noisy.cpp

/// A check for each noisy metric of a benchmark that the head ran. One that could have been sampled
/// and was not is an error.
std::vector<Check> judge_noisy(const BenchmarkPair& pair, const Sides& sides);

// mappings.cpp

/// If the change alters how a benchmark's output is read: the entry that accepts that.
std::optional<Removal> remapping_of(const BenchmarkPair& pair, const Sides& sides);

/// Fails the check of time for such a change, unless it is accepted.
void judge_mapping(Check& time, const BenchmarkPair& pair, const Sides& sides);

// layouts.cpp

Strings layout_notes(const BenchmarkPairs& pairs, const Sides& sides);

// counts.cpp

/// The FLOPs of one benchmark on one side: by its formula, and by its own claim.
struct Work {
  Counts counts;
  std::map<Metric, std::string> errors;  ///< Why a count that should exist does not.
  double claim_slack = 0;  ///< The share by which the claim may miss a count and still agree.

  /// Whether `count`, of this metric, stands for the same number as `other`.
  bool agrees(Metric metric, const Count& count, const Count& other) const;
};

struct Works {
  Work base;  ///< Empty unless the base ran it.
  Work head;
  double claim_tolerance;
};

/// Counts the work of a benchmark that the head ran, each side by its own description.
Works works_of(const BenchmarkPair& pair, const Sides& sides);

/// The count of one metric, if `counts` is not null and has it.
std::optional<Count> count_in(const Counts* counts, Metric metric);

/// Compares a benchmark's counts with each other, the head's baselines and else the base.
std::vector<Check> judge_counts(const BenchmarkPair& pair, const Sides& sides);

/// Judges the work's count of the check's metric. `stored` is in the head's baselines, and `before`
/// in the base's or else what the base counts; `base_known` says that its absence means "new".
void compare_with_baselines(Check& check, const Work& work, const std::optional<Count>& stored,
                            const std::optional<Count>& before, bool base_known);

/// Whether a claim misses its count by the same factor or difference as the base's does.
bool is_equally_wrong(const Count& base_claim, const Count& base_count, const Count& claim,
                      const Count& count, double slack);

/// For such a claim: the change is not to blame.
void warn_of_old_fault(Check& check);

/// Whether this change adds a Removal for that check.
bool adds_removal(const BenchmarkId& id, Metric metric, const Baselines& base,
                  const Baselines& head);

/// Whether this change accepts that a count, or with Metric::kTime the whole benchmark, is gone.
bool accepts_removal(const BenchmarkPair& pair, Metric metric, const Sides& sides);

// observed.cpp

/// An executed count that moves by no more than this share has not moved.
inline constexpr double kExecutedSlack = 0.01;

/// Compares what the probes counted with the formula and the base. A count that was asked for and
/// is missing is an error.
std::vector<Check> judge_observed(const BenchmarkPair& pair, const Sides& sides);

/// The share by which such a count may move without having changed.
double slack_of(Metric metric, double count);

/// Gives each check that moved the functions whose instructions moved most, where they are known.
void explain_moves(const BenchmarkPair& pair, std::vector<Check>& checks);

// causes.cpp

/// Gives each check that is worse the functions that gained most, where both sides have a profile.
void add_causes(const BenchmarkPair& pair, std::vector<Check>& checks);

// models.cpp

ModelCounts counts_of(const ModelSide& side);

/// Compares each component with the baselines, and each claimed one with its count.
std::vector<Check> judge_models(const std::vector<ModelPair>& pairs, const Sides& sides);

// drift.cpp

/// An accepted check for each reference that is set, moved or dropped.
std::vector<Check> judge_references(const Sides& sides);

std::vector<Check> judge_drift(const Evidence& evidence);

// renames.cpp

struct Rename {
  const Benchmark* from;
  const Benchmark* to;
  std::string match;  ///< With `alias`, the rule that pairs them.
  std::string alias;
};

/// Each vanished benchmark that a new one resembles. It points into `pairs`.
std::vector<Rename> likely_renames(const BenchmarkPairs& pairs);

std::string describe(const Rename& rename);

/// A shell command that adds its rule.
std::string alias_command(const Rename& rename);

// next_steps.cpp

/// Says, for each check that fails, errs or is undecided, what to run next.
void add_next_steps(Report& report, const Evidence& evidence);

}  // namespace flopgate
