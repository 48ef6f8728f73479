// Fitting constant levels to noisy figures from several machines. A figure's loss is half its
// squared distance from the level, in deviations, but at most kOutlierLoss: however far out an
// outlier lies, it counts little.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

namespace flopgate {

inline constexpr double kOutlierDeviations = 3;
inline constexpr double kOutlierLoss = kOutlierDeviations * kOutlierDeviations / 2;

/// The logarithm of a time. Lists of them are in the order of the commits.
struct LogTime {
  std::size_t commit;
  std::size_t machine;
  double value;
  double deviation = 0;  ///< Of its machine's noise.
};

using ByMachine = std::map<std::size_t, double>;

double loss_of(const LogTime& time, double level);

/// Sets each deviation, from the differences between a machine's successive figures.
void estimate_noise(std::vector<LogTime>& times);

/// Each machine's level, once `step` is taken off the figures from `split` on.
ByMachine machine_levels(std::span<const LogTime> times, std::size_t split = 0, double step = 0);

/// Each machine's level over the first one's, from neighbouring figures alone, so that steps in the
/// series hardly matter.
ByMachine rough_offsets(std::span<const LogTime> times);

struct StepFit {
  double size = 0;
  double gain = 0;  ///< The loss that it saves: the logarithm of its likelihood ratio.
  ByMachine before;
};

/// One step for all machines, each at a level of its own. So a machine is evidence only if it has
/// figures on both sides of `split`.
StepFit fit_step(std::span<const LogTime> times, std::size_t split);

/// Where the stretches begin, but for the first, that make the sum of the losses and of `penalty`
/// for each stretch least. It takes linear time.
std::vector<std::size_t> cheapest_splits(std::span<const LogTime> times, const ByMachine& offsets,
                                         double penalty);

}  // namespace flopgate
