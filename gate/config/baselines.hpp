// What baselines/ holds, as plain values. docs/baselines.md gives the formats.
#pragma once

#include <set>
#include <tuple>

#include "config/config.hpp"
#include "domain/report.hpp"
#include "flops/models/model_flops.hpp"

namespace flopgate {

/// A model at one length.
struct ModelCase {
  std::string model;
  std::string seq;  ///< In decimal digits.

  /// "llama/seq:8192", and with a component "llama/seq:8192/attention".
  std::string name() const { return model + "/seq:" + seq; }
  std::string name(Component component) const {
    return name() + "/" + std::string(name_of(component));
  }

  bool operator==(const ModelCase&) const = default;
  bool operator<(const ModelCase& other) const {
    return std::forward_as_tuple(model, seq.size(), seq) <
           std::forward_as_tuple(other.model, other.seq.size(), other.seq);
  }
};

struct ModelCounts {
  std::map<Component, Count> flops;
  std::set<Component> claimed;  ///< Those that the calculator prints.

  bool operator==(const ModelCounts&) const = default;
};

using Counts = std::map<Metric, Count>;

/// Permission for the matching benchmarks to be worse by up to `by`. It counts only where the head
/// has it and the base does not.
struct Allowance {
  std::string match;
  std::string counter;  ///< Empty for time.
  double by;
  std::string base_commit;  ///< Tells it from an equal allowance of an earlier change.
  double amount = 0;        ///< In place of `by`: a difference, in the figure's own units.
  std::string change;       ///< The same for all that one change adds; older ones have none.

  auto operator<=>(const Allowance&) const = default;
};

/// Permission to drop a check that no baseline ever recorded, so that its going shows in the diff
/// too. It counts as an Allowance does. Metric::kTime stands for the whole benchmark,
/// and Metric::kCounter for its gated counters.
struct Removal {
  BenchmarkId id;
  Metric metric;
  std::string base_commit;

  auto operator<=>(const Removal&) const = default;
};

/// Permission for an executed count to rise in proportion to these two. It counts as an Allowance
/// does.
struct Rise {
  BenchmarkId id;
  Metric metric;
  std::string base_commit;
  double from;
  double to;

  auto operator<=>(const Rise&) const = default;
};

/// The commit that the drift of some benchmarks is measured from, in place of the reference.
struct MovedReference {
  std::string commit;
  std::int64_t order = 0;  ///< Where several match a benchmark, the highest holds.

  bool operator==(const MovedReference&) const = default;
};

/// Each is a build of its own.
inline constexpr std::size_t kMostMovedReferences = 9;

struct StoredTiming {
  double median;
  double low;
  double high;

  bool operator==(const StoredTiming&) const = default;
};

/// By benchmark and gated counter; time has an empty counter name.
using StoredTimings = std::map<std::pair<BenchmarkId, std::string>, StoredTiming>;

struct Baselines {
  /// Every accepted benchmark, with or without counts. Absent until the first `accept`.
  std::optional<std::map<BenchmarkId, Counts>> benchmarks;
  std::optional<std::map<ModelCase, ModelCounts>> models;  ///< Absent until one is accepted.
  /// Each with its reason. Spent ones stay: reverting the change that cleared one would revive it.
  std::map<Allowance, std::string> allowances;
  /// The ratio that `accept` measured for each benchmark, by name, which drift does not charge
  /// again.
  std::map<Allowance, std::map<std::string, double>> slowdowns;
  std::set<Removal> removals;
  std::set<Rise> rises;
  std::map<std::string, StoredTimings> timings;  ///< By machine fingerprint.
  std::optional<std::string> reference;          ///< The commit that drift is measured from.
  std::map<std::string, MovedReference> moved_references;  ///< By a glob on names.

  bool timings_are_lost = false;  ///< Their file is damaged.

  /// The stored counts of a benchmark, or null.
  const Counts* find(const BenchmarkId& id) const {
    if (!benchmarks) return nullptr;
    const auto found = benchmarks->find(id);
    return found == benchmarks->end() ? nullptr : &found->second;
  }
};

inline constexpr const char* kReferenceFile = "baselines/reference.toml";

/// Whether a path from the repository's root is baselines/KIND.toml, or in baselines/KIND/.
bool is_baseline_of_kind(std::string_view file, std::string_view kind);
bool is_baseline_file(std::string_view file);

/// The text of each file, by that path.
using BaselineTexts = std::map<std::string, std::string>;

/// Throws Error, naming file and line, for a damaged file or one of a newer format. With `damage`,
/// such a file is left out instead, and that says why.
Baselines parse_baselines(const BaselineTexts& texts, std::map<std::string, std::string>* damage);

/// Paths with their new texts. An empty text deletes the file.
using BaselineChanges = std::vector<std::pair<std::string, std::string>>;

/// What makes the files mean `baselines`. Two branches that change different entries merge.
BaselineChanges changed_files(const Baselines& baselines, const BaselineTexts& texts);

/// Each file that holds a merge conflict, with the entries of both sides.
BaselineChanges resolved_conflicts(const BaselineTexts& texts);

}  // namespace flopgate
