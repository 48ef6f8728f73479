// What the judge is given: the two sides, and each benchmark with the evidence gathered on it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/rules.hpp"
#include "stats/estimate.hpp"
#include "verdict/baselines.hpp"
#include "verdict/benchmark.hpp"

namespace flopgate {

/// What a commit says of itself.
struct Side {
  Config config;
  Baselines baselines;
};

struct Sides {
  Side base;
  Side head;
  std::string base_commit;
  /// The suites that the base cannot run, each with the reason.
  std::map<std::string, std::string> broken_suites;
};

/// A noisy figure that is held to a tolerance: time, or a counter that a rule names.
struct Gauge {
  std::string counter;  ///< Empty for time.
  Direction direction = Direction::kLower;
  double tolerance = 0;
  double floor = 0;
  std::optional<Allowance> allowance;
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

/// One benchmark across both sides. At least one side has it.
struct Subject {
  std::optional<Benchmark> base;
  std::optional<Benchmark> head;
  Policy policy;
  std::map<std::string, Reading> readings;  ///< By Gauge::counter.

  const BenchmarkId& id() const { return head ? head->id : base->id; }
  bool both_ran() const { return base && head && base->ran() && head->ran(); }

  /// Its entry in `stored`, under the head's name or else the base's; or null.
  const Counts* stored_in(const Baselines& stored) const {
    const Counts* found = stored.find(id());
    return found == nullptr && base ? stored.find(base->id) : found;
  }
};

}  // namespace flopgate
