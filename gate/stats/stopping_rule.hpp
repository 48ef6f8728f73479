// When to stop sampling a benchmark, and which kind of sample to take until then.
#pragma once

#include <optional>
#include <vector>

#include "stats/estimate.hpp"

namespace flopgate {

enum class Sampling {
  kShared,  ///< Both sides at once on one core: precise, but they compete for its cache.
  kAlone,   ///< One after the other.
};

/// The figures from pairs of launches of one kind.
class Pairs {
 public:
  void add(double base, double head);

  std::size_t size() const { return ratios_.size(); }
  const std::vector<double>& bases() const { return bases_; }
  const std::vector<double>& heads() const { return heads_; }
  const std::vector<double>& ratios() const { return ratios_; }

  /// Judges at least one pair. Where all of them leave it open, the calm ones may decide it, or
  /// launches that do not overlap. Their mean must agree, and can fail a change by itself.
  Estimate estimate(const Band& band, const Risks& risks) const;

 private:
  Estimate estimate_typical(const Band& band, const Risks& risks) const;
  Estimate weigh_mean(Estimate typical, const Band& band, double risk) const;

  std::vector<double> bases_;
  std::vector<double> heads_;
  std::vector<double> ratios_;
  std::vector<double> logs_;  // of the ratios that have one
  std::vector<double> sorted_products_;
  std::vector<double> calm_ratios_;
};

struct PairsByKind {
  Pairs shared;
  Pairs alone;

  Pairs& of(Sampling kind) { return kind == Sampling::kShared ? shared : alone; }
};

struct Conclusion {
  Estimate estimate;
  Sampling basis;                ///< The samples that the estimate comes from.
  std::optional<Sampling> next;  ///< Nothing once it is settled.
};

/// What at least one pair shows. A slowdown seen on a shared core stands only once launches alone
/// prove it too, at a larger risk, and gives way to their figure where that is smaller throughout.
Conclusion conclude(const PairsByKind& evidence, const Band& band, const Risks& risks);

struct Calibration {
  double tolerance;
  std::size_t pairs;  ///< What nine in ten clean changes need to be cleared at that tolerance.
};

/// The smallest round tolerance at which noise like that of `same`, pairs from one commit against
/// itself, lets nine in ten clean changes be cleared within `most_pairs`. Nothing if none does.
std::optional<Calibration> smallest_tolerance(const Pairs& same, std::size_t most_pairs,
                                              bool expects_steady = false);

}  // namespace flopgate
