// What baselines/ holds, as plain values.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "verdict/model_case.hpp"
#include "verdict/report.hpp"

namespace flopgate {

inline constexpr std::array kCountedMetrics = {Metric::kFlops, Metric::kClaimedFlops};

/// These depend on compiler and processor, so they are held against the base and never stored.
inline constexpr std::array kExecutedMetrics = {Metric::kExecutedFlops, Metric::kInstructions};

using Counts = std::map<Metric, Count>;

/// Permission for the matching benchmarks to be worse by up to `by`. It counts only where the head
/// has it and the base does not.
struct Allowance {
  std::string match;
  std::string counter;  ///< Empty for time.
  double by;
  std::string base_commit;  ///< Tells it from an equal allowance of an earlier change.
  double amount = 0;        ///< In place of `by`: a difference, in the figure's own units.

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
  std::set<Removal> removals;
  std::set<Rise> rises;
  std::map<std::string, StoredTimings> timings;  ///< By machine fingerprint.
  std::optional<std::string> reference;          ///< The commit that drift is measured from.

  bool timings_are_lost = false;  ///< Their file is damaged.

  /// The stored counts of a benchmark, or null.
  const Counts* find(const BenchmarkId& id) const {
    if (!benchmarks) return nullptr;
    const auto found = benchmarks->find(id);
    return found == benchmarks->end() ? nullptr : &found->second;
  }
};

}  // namespace flopgate
