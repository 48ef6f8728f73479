// What the judge is given: the two sides, and each benchmark with the evidence gathered on it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/rules.hpp"
#include "stats/estimate.hpp"
#include "text/glob.hpp"
#include "verdict/baselines.hpp"
#include "verdict/benchmark.hpp"

namespace flopgate {

/// What a commit says of itself.
struct Side {
  Config config;
  Baselines baselines;
};

/// Executables that the base cannot run, by globs.
struct Breakage {
  std::string suite;
  std::string executable;
  std::string reason;
};

struct Subject;

struct Sides {
  Side base;
  Side head;
  std::string base_commit;
  std::vector<Breakage> breakages;
  bool are_files = false;  ///< Two files of results, with no commits or baselines.
  /// The part of the false-alarm rate that these subjects may use; other shards and drift have the
  /// rest.
  double share_of_risk = 1;

  std::map<std::string, Side> stand_ins;  ///< The ancestors that run what the base cannot.

  /// The side whose description and baselines go with a subject's base. Policy is always the
  /// base's.
  const Side& base_of(const Subject& subject) const;

  /// What keeps the base from saying whether it has this benchmark, or null.
  const Breakage* breakage_of(const BenchmarkId& id) const {
    for (const Breakage& breakage : breakages) {
      if (glob_matches(breakage.suite, id.suite) &&
          glob_matches(breakage.executable, id.executable)) {
        return &breakage;
      }
    }
    return nullptr;
  }
};

/// A noisy figure that is held to a tolerance: time, or a counter that a rule names.
struct Gauge {
  std::string counter;  ///< Empty for time.
  Direction direction = Direction::kLower;
  double tolerance = 0;
  double floor = 0;
  double allowance = 0;       ///< How much worse this change may make it.
  double allowed_amount = 0;  ///< The same in its own units, as around zero there is no ratio.
  std::string reason;
};

/// What measuring one gauge gave.
struct Reading {
  double base = 0;
  double head = 0;
  Estimate estimate;
  std::string method;
  std::size_t samples = 0;
  /// With stored timings: the figure that the base commit had stored, if it differs from `base`.
  std::optional<double> superseded;
  /// Why no figure could be had. The other fields are then unset.
  std::string obstacle;
};

inline bool runs_on_gpu(const Benchmark& benchmark, const Policy& policy) {
  return policy.gpu.value_or(benchmark.uses_gpu);
}

/// One benchmark across both sides. At least one side has it.
struct Subject {
  std::optional<Benchmark> base;
  std::optional<Benchmark> head;
  Policy policy;
  std::map<std::string, Reading> readings;  ///< By Gauge::counter.

  double seconds = 0;  ///< Spent on sampling it.

  const BenchmarkId& id() const { return head ? head->id : base->id; }
  bool both_ran() const { return base && head && base->ran() && head->ran(); }

  /// Whether either side runs on a GPU, or keeps its own time and so may drive a device unseen.
  bool may_use_device() const {
    const auto may = [&](const std::optional<Benchmark>& side) {
      return side && (runs_on_gpu(*side, policy) || uses_manual_time(side->listed_name));
    };
    return may(base) || may(head);
  }

  /// Its entry in `stored`, under the head's name or else the base's; or null.
  const Counts* stored_in(const Baselines& stored) const {
    const Counts* found = stored.find(id());
    return found == nullptr && base ? stored.find(base->id) : found;
  }
};

inline const Side& Sides::base_of(const Subject& subject) const {
  return subject.base && !subject.base->stand_in.empty() ? stand_ins.at(subject.base->stand_in)
                                                         : base;
}

/// The base's, but a change may raise it: more samples loosen nothing, and too few may block it.
inline std::optional<double> budget_of(const Sides& sides) {
  const std::optional<double>& base = sides.base.config.time.budget_seconds;
  const std::optional<double>& head = sides.head.config.time.budget_seconds;
  return base && head ? std::max(base, head) : std::nullopt;
}

/// The policy that the head would have for its benchmark, for what the base does not have.
inline Policy head_policy_of(const Subject& subject, const Sides& sides) {
  return policy_for(sides.head.config, target_of(*subject.head));
}

}  // namespace flopgate
