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

inline constexpr const char* kAcceptedFile = "baselines/accepted.toml";
inline constexpr const char* kTimingsFile = "baselines/timings.toml";
inline constexpr const char* kReferenceFile = "baselines/reference.toml";

/// By its path from the repository's root; nothing for a file that is absent.
using TextOfFile = std::function<std::optional<std::string>(const std::string&)>;

/// Absent files are empty. Throws Error, naming file and line, for a damaged file or one of a newer
/// format. With `damage`, such a file is left out instead, and that says why.
Baselines parse_baselines(const TextOfFile& text_of, std::map<std::string, std::string>* damage);

/// The path and text of each file whose meaning differs from `old`.
using BaselineFiles = std::vector<std::pair<std::string, std::string>>;
BaselineFiles changed_files(const Baselines& baselines, const Baselines& old);

}  // namespace flopgate
