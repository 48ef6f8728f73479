// What every way of comparing two noisy figures takes and gives. A ratio is head over base.
#pragma once

#include <optional>
#include <vector>

namespace flopgate {

struct Interval {
  double low;
  double high;
};

/// The ratios that count as no change. Beyond an end that does not fail lies an improvement.
struct Band {
  double low;
  double high;
  bool fails_below = false;
  bool fails_above = true;

  /// Whether a ratio is beyond a failing end.
  bool fails(double ratio) const {
    return (fails_above && ratio > high) || (fails_below && ratio < low);
  }
  bool holds(double ratio) const { return ratio >= low && ratio <= high; }
  int failing_ends() const { return fails_above && fails_below ? 2 : 1; }
};

enum class Finding { kSame, kBetter, kWorse, kUndecided };

struct Estimate {
  Finding finding = Finding::kUndecided;
  double ratio = 1;
  std::optional<Interval> interval;
};

/// The chance of clearing a change that lies just beyond the band. It falls quickly further out.
inline constexpr double kMissRisk = 0.01;

struct Risks {
  double false_alarm;  ///< Of failing a change that lies within the band.
  double miss = kMissRisk;
  bool expects_steady = false;  ///< Stakes half of each on the sides' launches not overlapping.
  bool expects_same = false;    ///< The code is the same, so a short sample only has to agree.
};

/// The median; there must be at least one value.
double median(std::vector<double> values);

/// `head / base`, extended so that it still grows with head: 1 for equal values, infinite from a
/// base of zero, and relative to its size from a negative base.
double ratio_of(double base, double head);

/// Whether `samples` that prove nothing lean so far that the change must not pass: their ratio is
/// a factor `far` beyond the band, or there are several and all of them are beyond it.
bool is_too_bad_to_pass(const Estimate& estimate, std::size_t samples, const Band& band,
                        double far);

/// What two intervals around `ratio` prove: `strict` is at the risk of a false alarm and can fail
/// the change, `loose` is at the risk of a miss and can clear it. The estimate holds the one that
/// matters.
Estimate decide(double ratio, const Interval& strict, const Interval& loose, const Band& band);

}  // namespace flopgate
