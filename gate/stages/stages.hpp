// The stages that lead from a repository to Evidence. Each takes values and returns one:
//
//   Revisions -> check_out -> Checkouts -> build_revisions -> BuiltRevisions -> make_plan -> Plan
//
// The sampler and the probes then add to the plan's benchmarks, and the judge takes over.
#pragma once

#include <optional>
#include <set>

#include "evidence/selection.hpp"
#include "os/interrupt.hpp"
#include "sampling/sampler.hpp"
#include "workspace/clone.hpp"
#include "workspace/secrets.hpp"

namespace flopgate {

/// So many of a broken base's ancestors are tried in its place.
inline constexpr std::size_t kMostStandIns = 10;

/// What to compare.
struct Scope : Selection {
  RevisionRequest revisions;
  std::vector<fs::path> outputs;       ///< Files of ours that are no part of the working tree.
  std::optional<Config> spare_config;  ///< Serves a head that has none.
  bool drift = false;                  ///< Whether to check out the reference too.
  bool stand_ins = true;               ///< Whether ancestors stand in for a broken base.
};

/// The clone cannot give a commit's files, which says nothing of that commit.
class CheckoutFailure : public Error {
  using Error::Error;
};

/// What the stages work with: the repository around the current folder, and its cache, which this
/// holds for as long as it lives.
class Repository {
 public:
  explicit Repository(const std::vector<fs::path>& outputs);

  const fs::path& root() const { return root_; }
  const std::optional<Event>& event() const { return event_; }
  Clone& clone() { return clone_; }
  Progress& progress() { return progress_; }
  Sampler sampler() { return {launcher_, progress_}; }

  /// These throw CheckoutFailure.
  Revisions choose(const RevisionRequest& request) const;
  std::optional<std::string> parent_of(const std::string& commit) const;

  /// The folders for a side, with the sources in them.
  Workspace fill(const std::string& side, const Sources& sources,
                 const std::optional<std::string>& commit) const;

  /// Call it before a commit's code runs. Returns what the user should change.
  Strings hide_credentials();

 private:
  Progress progress_;
  ProcessLauncher launcher_;
  fs::path root_;
  Cache cache_;
  std::optional<Event> event_;
  Clone clone_;
  std::optional<HiddenCredentials> credentials_;
};

/// Each side's files, and the config and baselines in them.
struct Checkouts {
  Revisions revisions;
  Workspace head;
  Workspace base;                               ///< Empty if there is no base.
  std::map<std::string, Workspace> references;  ///< By commit.
  Sides sides;
  std::vector<ModelPair> models;  ///< Every case that either side has or has stored.
  Strings submodules_base_lacks;  ///< And the head has dropped.
  Strings notes;
  Strings errors;  ///< Those that let the check go on.
};

/// Throws Error if the head cannot be read, and NoMatch if it lacks a selected suite.
Checkouts check_out(Repository& repository, const Revisions& revisions, const Scope& scope);

/// A commit's config and baselines. A config that is missing is replaced by `otherwise`'s, and so
/// is a damaged one unless `earlier` has one. Damaged baselines are left out. `notes` say so.
Side read_base(const fs::path& checkout, const std::string& commit, const Side& otherwise,
               const std::function<std::optional<Config>()>& earlier, Strings& notes);

[[noreturn]] void refuse_missing_submodule(const std::string& path);

/// What each side lists, with the selected benchmarks run once.
struct BuiltRevisions {
  Sides sides;  ///< With what the base cannot run, and who stands in for it.
  Listing base;
  Listing head;
  std::vector<ModelPair> models;      ///< The checkouts', with those whose files the builds make.
  std::optional<Workspace> stand_in;  ///< The nearest ancestor that builds, if the base does not.
  Strings notes;
};

/// Throws Error if the head cannot be built or listed.
BuiltRevisions build_revisions(Repository& repository, const Checkouts& checkouts,
                               const Scope& scope);

/// Throws Error if the head and another side, called `name`, run one and the same built file. One
/// that no build made, such as an interpreter, gets a note.
Strings require_own_executables(const Listing& head, const Listing& other, const std::string& name,
                                const Workspace& workspace);

/// What is to be measured.
struct Plan {
  BenchmarkPairs benchmarks;      ///< Paired, selected, and each with its share of the risk.
  std::vector<ModelPair> models;  ///< Selected.
  Strings notes;
};

/// Throws NoMatch if a filter matches nothing.
Plan make_plan(const Checkouts& checkouts, const BuiltRevisions& built, const Selection& selection);

/// Every case of a model, read from the checkouts. Throws Error if one of the head's cannot be
/// read.
std::vector<ModelPair> read_models(const Checkouts& checkouts);

/// Sets the models of `built`, and their totals in its sides.
void add_built_models(const Checkouts& checkouts, BuiltRevisions& built);

/// The models, with what each side's calculator claims in its built checkout.
std::vector<ModelPair> run_claims(std::vector<ModelPair> models, const Checkouts& checkouts,
                                  const BuiltRevisions& built, Progress& progress);

struct MeasuredDrift {
  DriftEvidence evidence;
  Strings notes;
};

/// Builds the reference, if there is one, and times the head of each sampled pair against it.
MeasuredDrift measure_drift(Repository& repository, const Checkouts& checkouts,
                            const BuiltRevisions& built, const BenchmarkPairs& sampled,
                            const Selection& selection);

/// All the stages of a check. An error ends it early, and is part of the evidence.
Evidence gather_evidence(const Scope& scope, bool against_stored);

struct AcceptOptions {
  Scope scope;
  bool timings = false;
  std::optional<Allowance> slower;
  std::string reason;
  std::optional<std::string> reference;      ///< A revision.
  std::optional<std::string> reference_for;  ///< With `drops`, as in an Acceptance.
  Strings drops;
};

struct Accepted {
  Strings files;  ///< Those that were rewritten.
  Report report;  ///< The counts and removals, as a check now judges them.
};

/// Rewrites baselines/ to match the working tree. Throws Error, having written nothing, if a
/// benchmark, a formula or a claim is in error.
Accepted run_accept(const AcceptOptions& options);

}  // namespace flopgate
