// Evidence is all that a check observed. Judging it needs no process and no repository, and it can
// be saved and judged again.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/baselines.hpp"
#include "config/rules.hpp"
#include "domain/report.hpp"
#include "flops/claims/claim.hpp"
#include "stats/stopping_rule.hpp"

namespace flopgate {

/// A commit's config and baselines.
struct Side {
  Config config;
  Baselines baselines;
  /// The total FLOPs of each model that a rule names, by its name and then its length.
  std::map<std::string, std::map<std::string, Count>> model_totals;
};

/// Executables that the base cannot run, by globs.
struct BaseFailure {
  std::string suite;
  std::string executable;
  std::string reason;
};

/// The first of `failures` that covers a benchmark, or null.
const BaseFailure* failure_of(const BenchmarkId& id, const std::vector<BaseFailure>& failures);

/// One pair of launches, or one launch of the head alone.
struct Sample {
  Sampling kind;
  std::vector<Run> base;
  std::vector<Run> head;
};

/// One benchmark across both sides. At least one side has it.
struct BenchmarkPair {
  std::optional<Benchmark> base;
  std::optional<Benchmark> head;
  Policy policy;
  double false_alarm_risk = 0;  ///< For each of its noisy metrics.

  std::optional<bool> is_touched;  ///< Whether it reaches code that differs, if that is known.
  bool varies_layout = false;      ///< Each of its samples has a layout of its own.
  std::string layout_obstacle;     ///< Why a file of it that differs stays as it was built.
  bool is_pinned = false;          ///< To one core, so that its time is the processor's.
  bool shares_core = false;        ///< Its time is sampled with both sides running at once.
  bool runs_long = false;          ///< Its launches are long enough for a rare cost.
  std::vector<Sample> samples;
  std::vector<Sample> head_samples;  ///< For stored timings.
  std::vector<Sample> as_built;      ///< Only where the first launches hinted at a gap.
  bool ran_out = false;              ///< Of budget, while more samples were wanted.
  double seconds = 0;                ///< Spent on sampling it.
  double layout_seconds = 0;         ///< And on layouts, which may have served others too.

  const BenchmarkId& id() const { return head ? head->id : base->id; }
  bool head_ran() const { return head && head->ran(); }
  bool both_ran() const { return base && base->ran() && head_ran(); }
  bool runs_on_gpu(const Benchmark& side) const { return policy.gpu.value_or(side.uses_gpu); }

  /// Whether either side runs on a GPU, or keeps its own time and so may drive a device unseen.
  bool may_use_device() const;

  /// The repetitions of the head's first launch, and of so many samples.
  std::vector<Run> head_runs(std::size_t most_samples = SIZE_MAX) const;

  /// Whether a glob matches its name on either side.
  bool is_matched_by(const std::string& glob) const;

  /// Its entry in `stored`, under the head's name or else the base's; or null.
  const Counts* stored_in(const Baselines& stored) const;
};

using BenchmarkPairs = std::vector<BenchmarkPair>;

/// A model at one length, on one side.
struct ModelSide {
  std::optional<std::string> text;  ///< Of its file; absent where the base's cannot be read.
  ModelClaim claim;
  std::string claim_error;  ///< Why the claim's command gave none.
  /// The file's path. With it, `text` is the model's description, and needs no other file.
  std::optional<std::string> file;
  bool is_damaged = false;  ///< The base has the file, and it cannot be read.
  std::string keys_json;    ///< For a claim in Python; it is not saved.
  // These follow from the text and the config.
  ModelEntry entry;
  Workload workload;
  std::optional<Model> model;
};

/// `side` with all that follows. Throws Error if the config lacks the case, or the text is no
/// model.
ModelSide completed(ModelSide side, const ModelCase& id, const Config& config);

/// One case across both sides. Where neither has it, baselines do.
struct ModelPair {
  ModelCase id;
  std::optional<ModelSide> base;
  std::optional<ModelSide> head;
};

/// The time for sampling.
struct Budget {
  double seconds = 0;
  bool grows = false;  ///< To the default for the suite's size, where that is more.
};

struct Sides {
  Side base;
  Side head;
  std::string base_commit;
  std::vector<BaseFailure> base_failures;
  std::map<std::string, Side> stand_ins;  ///< The ancestors that run what the base cannot.
  bool are_files = false;                 ///< Two files of results, with no commits or baselines.
  /// This machine's fingerprint, if the head is compared with the timings stored for it.
  std::optional<std::string> stored_machine;

  /// The side whose description and baselines go with a pair's base. Policy is always the base's.
  const Side& base_of(const BenchmarkPair& pair) const {
    return pair.base && !pair.base->stand_in.empty() ? stand_ins.at(pair.base->stand_in) : base;
  }

  /// What keeps the base from saying whether it has this benchmark, or null.
  const BaseFailure* failure_of(const BenchmarkId& id) const {
    return flopgate::failure_of(id, base_failures);
  }

  /// The base's, but a change may raise it: more samples loosen nothing, and too few may block it.
  Budget budget() const;
};

/// The two configs alone, for measuring what a permission would cover up.
inline Sides without_permissions(const Sides& sides) {
  return {.base = {sides.base.config}, .head = {sides.head.config}};
}

/// Which benchmarks a command covers.
struct Selection {
  Strings suites;   ///< Globs; none means all.
  Strings filters;  ///< Globs on benchmark names; none means all.
  std::optional<Shard> shard;

  bool has_suite(const std::string& suite) const;
  bool has_name(const std::string& name) const;

  /// Each --suite and --filter with its glob, as a shell would take it.
  Strings options() const;

  /// Whether what is no benchmark, such as a model, is judged here: the last shard is the lightest.
  bool has_unsharded_work() const { return !shard || shard->index == shard->count; }
};

/// What happened to a benchmark between its reference and the base.
struct DriftPast {
  std::string reference;
  double accepted = 1;  ///< The ratio that permissions gave it, which its drift leaves out.
  Strings reasons;
  std::vector<CommitShare> commits;
};

struct DriftEvidence {
  BenchmarkPairs totals;  ///< The reference stands in `base`.
  BenchmarkPairs shares;  ///< Base and head again, more closely, where the verdict hangs on that.
  std::vector<BaseFailure> failures;  ///< Of the reference.
  std::map<BenchmarkId, DriftPast> past;
};

struct Evidence {
  Source base;
  Source head;
  Source reference;
  /// Shell words that name them on the author's machine; empty where the default is right.
  std::string base_argument;
  std::string head_argument;
  Selection selection;
  bool against_stored = false;
  bool strict = false;
  std::string machine;

  Strings notes;
  Strings errors;
  bool is_complete = true;  ///< False if an error ended the check before its benchmarks were timed.

  Sides sides;
  BenchmarkPairs benchmarks;
  std::vector<ModelPair> models;
  DriftEvidence drift;
  std::map<BenchmarkId, std::vector<double>> trends;  ///< Recorded times up to the base.
};

RuleTarget target_of(const Benchmark& benchmark);

/// Whether it skipped itself, lacks its GPU, or gave an error that the policy allows.
bool is_skipped(const Result& result, const Policy& policy);

/// The base's policy for a benchmark that the base has or may have, and otherwise the head's.
Policy policy_of(const BenchmarkPair& pair, const Sides& sides);

/// The policy that the head would have for its benchmark.
Policy head_policy_of(const BenchmarkPair& pair, const Sides& sides);

/// The pair's policy, with the counts that only the head asks for.
Policy counting_policy(const BenchmarkPair& pair, const Sides& sides);

/// Divides a false-alarm rate evenly among all their noisy metrics.
BenchmarkPairs with_risk(BenchmarkPairs pairs, double false_alarm_rate);

/// Works out every pair's policy anew, with `tolerance` in place of each one on time if it is
/// given.
Evidence with_policies(Evidence evidence, std::optional<double> tolerance = {});

inline constexpr std::uint64_t kLargestEvidence = std::uint64_t{1} << 30;

/// As JSON, from which parse_evidence() gets every figure back exactly.
std::string evidence_json(const Evidence& evidence);

/// Throws Error, naming `file`, if it is damaged, of a newer format, or no evidence.
Evidence parse_evidence(std::string_view json, const std::string& file);

}  // namespace flopgate
