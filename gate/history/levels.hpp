// Lasting shifts in a series of times that were not measured side by side. Nothing is assumed of
// the shape of the noise: figures are ranked among those of their own machine, so a shift's chance
// is that of a shuffle of the series itself.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace flopgate {

/// The logarithm of a time. Lists of them are in the order of the commits.
struct LogTime {
  std::size_t commit;
  std::size_t machine;
  double value;
};

using LogTimes = std::span<const LogTime>;
using ByMachine = std::map<std::size_t, double>;

/// The most that the chance of a reported change may be.
inline constexpr double kFalseChangeRisk = 0.002;

/// Manual times may have no noise at all.
inline constexpr double kLeastNoise = 0.001;

// levels.cpp

/// A place for a shift: after the commit `from`, and no later than `commit`.
struct ShiftPlace {
  std::size_t from;
  std::size_t commit;
  double weight;  ///< How likely it is. Those of one shift sum to 1.
};

struct LevelShift {
  double size;
  double chance;  ///< That the series' own noise makes one as clear.
  std::vector<ShiftPlace> places;
};

struct LevelShifts {
  std::vector<LevelShift> shifts;
  bool is_restless = false;  ///< Its level also moves in ways that no commit can be blamed for.
};

LevelShifts find_level_shifts(LogTimes times);

// ranks.cpp

/// The figures from `from` until `to` differ from the others.
struct Cut {
  std::size_t from = 0;
  std::size_t to = 0;
  double chance = 1;  ///< That a shuffle holds a cut as clear, anywhere.
};

/// Figures with a score each, which has mean zero and at most variance one on each machine.
struct Scores {
  std::vector<double> values;
  std::vector<std::size_t> machines;  ///< Numbered from zero.
  std::vector<double> counts;         ///< Of each machine's figures.
};

Scores rank_scores(LogTimes times);

/// Distances from the machine's mean, with the furthest few drawn in.
Scores distance_scores(LogTimes times);

/// The square of the deviations by which the scores in a cut differ from the others. A machine is
/// evidence only if it has figures on both sides.
double contrast_of(const Scores& scores, const Cut& cut);

/// The same for a steady rise or fall.
double contrast_of_slope(const Scores& scores);

/// How many cuts as good as independent a search of the scores tries, of this one's kind.
double looks_for(const Scores& scores, const Cut& cut);

/// The clearest of all cuts that lie between commits.
Cut clearest_cut(LogTimes times);

/// The chance of the cut that starts at the first figure and ends at `split`.
double chance_of_split(LogTimes times, std::size_t split);

/// A few figures prove nothing by rank. They do if they fall into bands far apart, in few runs.
struct CleanRuns {
  std::vector<std::size_t> starts;  ///< Of all but the first.
  double chance;
};

std::optional<CleanRuns> clean_runs(LogTimes times);

// wander.cpp

/// How far the level of a series moves by itself, beyond what independent noise explains.
class Wander {
 public:
  explicit Wander(const std::vector<double>& scores);

  bool is_present() const { return is_present_; }

  /// The factor by which it widens the variance of a mean of so many figures; at least 1.
  double at(std::size_t figures) const;

  /// The most figures that it can be measured over.
  std::size_t widest() const;

 private:
  double swing(std::size_t window) const;

  std::vector<double> sums_;
  bool is_present_ = false;
};

}  // namespace flopgate
