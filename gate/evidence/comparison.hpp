// What the samples of a benchmark show. The sampler asks this when to stop, and the judge asks it
// again of the same samples, so the two always agree.
#pragma once

#include <array>

#include "evidence/evidence.hpp"

namespace flopgate {

/// Time, or a counter that a rule gates, with its tolerance.
struct NoisyMetric {
  std::string counter;  ///< Empty for time.
  Direction direction = Direction::kLower;
  double tolerance = 0;
  double floor = 0;
  double allowance = 0;       ///< How much worse this change may make it.
  double allowed_amount = 0;  ///< The same in its own units, as around zero there is no ratio.
  std::string reason;         ///< Empty if this change has neither.

  /// The ratios to a figure of `base` that pass, its floor and allowance included.
  Band band(double base) const;

  /// Its figure in each run. Empty if a run has no finite figure.
  std::vector<double> figures(const std::vector<Run>& runs, bool on_processor = false) const;
};

/// Time, then the gated counters.
std::vector<NoisyMetric> noisy_metrics_of(const BenchmarkPair& pair, const Sides& sides);

struct Comparison {
  double base = 0;
  double head = 0;
  Estimate estimate;
  std::string method;
  std::size_t samples = 0;
  /// With stored timings: the figure that the base commit had stored, if it differs from `base`.
  std::optional<double> superseded;
  /// Why the sides' figures do not compare. The other fields are then unset.
  std::string obstacle;
};

/// From the samples that it takes to settle the question; nothing if there is none.
std::optional<Comparison> compare(const BenchmarkPair& pair, const NoisyMetric& metric,
                                  const Sides& sides);

/// Whether pairs of launches are the way to compare it, and can be had.
bool needs_pairs(const BenchmarkPair& pair, const NoisyMetric& metric, const Sides& sides);

/// Feeds a pair's samples to the stopping rule as they come.
class PairedComparison {
 public:
  PairedComparison(const BenchmarkPair& pair, NoisyMetric metric);

  /// Takes the samples that are new, and says which kind it wants next, if any.
  std::optional<Sampling> catch_up();

  const std::optional<Comparison>& result() const { return result_; }

 private:
  void add(const Sample& sample);

  const BenchmarkPair* pair_;
  NoisyMetric metric_;
  PairsByKind figures_;
  std::array<std::size_t, 2> next_{};  ///< For each kind, the first sample not yet looked at.
  std::optional<Sampling> wants_;
  std::optional<Comparison> result_;
};

double time_ratio(const BenchmarkPair& pair, const Sample& sample);

/// So many samples as built must agree before a report tells of them.
inline constexpr std::size_t kPairsAsBuilt = 7;

/// Whether these samples as built are all much slower than its many layouts, which did not fail.
bool is_slow_as_built(const BenchmarkPair& pair, const std::vector<Sample>& samples,
                      const Sides& sides);

/// The report's word for a kind of sample.
std::string method_name(Sampling kind);

/// The timing stored for a machine, under the head's name or else the base's.
std::optional<StoredTiming> stored_timing(const Baselines& baselines, const BenchmarkPair& pair,
                                          const NoisyMetric& metric, const std::string& machine);

/// Why no stored timing fits, if none does. `sides.stored_machine` must be set.
std::optional<std::string> obstacle_to_stored(const BenchmarkPair& pair, const NoisyMetric& metric,
                                              const Sides& sides);

/// One figure from each launch of the head alone; none if one lacks it.
std::vector<double> head_figures(const BenchmarkPair& pair, const NoisyMetric& metric);

}  // namespace flopgate
