#include "verdict/stored_readings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stats/sequential.hpp"
#include "verdict/gauges.hpp"

namespace flopgate {
namespace {

std::optional<StoredTiming> timing_in(const Baselines& baselines, const Subject& subject,
                                      const Gauge& gauge, const std::string& machine) {
  const auto timings = baselines.timings.find(machine);
  if (timings == baselines.timings.end()) return std::nullopt;
  for (const BenchmarkId& id : {subject.id(), subject.base ? subject.base->id : subject.id()}) {
    const auto found = timings->second.find({id, gauge.counter});
    if (found != timings->second.end()) return found->second;
  }
  return std::nullopt;
}

// Deleting a timing does not free a change from it.
std::optional<StoredTiming> binding_timing(const Subject& subject, const Gauge& gauge,
                                           const Sides& sides, const std::string& machine) {
  const auto stored = timing_in(sides.head.baselines, subject, gauge, machine);
  return stored ? stored : timing_in(sides.base.baselines, subject, gauge, machine);
}

}  // namespace

std::optional<std::string> obstacle_to_stored(const Subject& subject, const Gauge& gauge,
                                              const Sides& sides, const std::string& machine) {
  if (sides.base.baselines.timings_are_lost) return "the base's stored timings are damaged";
  if (binding_timing(subject, gauge, sides, machine)) return std::nullopt;
  const auto& timings = sides.head.baselines.timings;
  if (timings.empty() || timings.contains(machine)) return "no timing is stored";
  Strings others;
  for (const auto& entry : timings) others.push_back(entry.first);
  return fmt::format("the stored timings come from another machine ({}); this one is {}",
                     join(others, "; "), machine);
}

Reading read_against_stored(const Subject& subject, const Gauge& gauge,
                            const std::vector<double>& figures, const Sides& sides,
                            const std::string& machine, double false_alarm_risk) {
  const StoredTiming stored = *binding_timing(subject, gauge, sides, machine);
  const auto estimate_from = [&](double reference) {
    std::vector<double> ratios(figures.size());
    std::ranges::transform(figures, ratios.begin(),
                           [&](double figure) { return ratio_of(reference, figure); });
    return estimate_paired(ratios, band_of(gauge, reference), {false_alarm_risk});
  };
  Reading reading{.base = stored.median,
                  .head = median(figures),
                  .estimate = estimate_from(stored.median),
                  .method = "stored",
                  .samples = figures.size()};
  if (reading.estimate.finding == Finding::kWorse) {
    const double far_end = reading.estimate.ratio > 1 ? stored.high : stored.low;
    if (estimate_from(far_end).finding != Finding::kWorse) {
      reading.estimate.finding = Finding::kUndecided;
    }
  }
  const auto before = timing_in(sides.base.baselines, subject, gauge, machine);
  if (before && before->median != stored.median) reading.superseded = before->median;
  return reading;
}

StoredTiming timing_to_store(const Subject& subject, const Gauge& gauge,
                             const std::vector<double>& figures, const Sides& sides,
                             const std::string& machine) {
  const Interval interval = median_interval(figures, kMissRisk);
  if (const auto old = timing_in(sides.head.baselines, subject, gauge, machine)) {
    const Band band = band_of({.tolerance = gauge.tolerance, .floor = gauge.floor}, old->median);
    const bool moved = ratio_of(old->high, interval.low) > band.high ||
                       ratio_of(old->low, interval.high) < band.low;
    if (!moved) return *old;
  }
  return {median(figures), interval.low, interval.high};
}

}  // namespace flopgate
