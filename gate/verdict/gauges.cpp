#include "verdict/gauges.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "text/glob.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

void grant_allowance(Gauge& gauge, const Subject& subject, const Sides& sides) {
  for (const auto& [allowance, reason] : sides.head.baselines.allowances) {
    if (printable(allowance.counter) != printable(gauge.counter) ||
        (allowance.by <= gauge.allowance && allowance.amount <= gauge.allowed_amount) ||
        sides.base_of(subject).baselines.allowances.contains(allowance) ||
        !glob_matches(allowance.match, subject.id().name)) {
      continue;
    }
    gauge.allowance = std::max(gauge.allowance, allowance.by);
    gauge.allowed_amount = std::max(gauge.allowed_amount, allowance.amount);
    gauge.reason = reason;
  }
}

}  // namespace

std::vector<Gauge> gauges_of(const Subject& subject, const Sides& sides) {
  const Policy& policy = subject.policy;
  std::vector<Gauge> gauges = {{"", Direction::kLower, policy.tolerance, policy.floor_nanoseconds}};
  for (const auto& [name, rule] : policy.counters) {
    gauges.push_back({name, rule.direction, rule.tolerance.value_or(policy.tolerance), rule.floor});
  }
  for (Gauge& gauge : gauges) grant_allowance(gauge, subject, sides);
  return gauges;
}

Band band_of(const Gauge& gauge, double base) {
  Band band{.low = 1 / (1 + gauge.tolerance),
            .high = 1 + gauge.tolerance,
            .fails_below = gauge.direction != Direction::kLower,
            .fails_above = gauge.direction != Direction::kHigher};
  const double allowed = 1 + gauge.allowance;
  if (band.fails_above) band.high = std::max(band.high, allowed);
  if (band.fails_below) band.low = std::min(1 - gauge.tolerance, 1 / allowed);
  if (const double slack = std::max(gauge.floor, gauge.allowed_amount); slack > 0 && base != 0) {
    band.low = std::min(band.low, 1 - slack / std::abs(base));
    band.high = std::max(band.high, 1 + slack / std::abs(base));
  }
  // A change of exactly the tolerance is within it, however its decimals round.
  constexpr double kRounding = 1e-12;
  band.low -= kRounding;
  band.high += kRounding;
  return band;
}

double risk_per_gauge(const std::vector<Subject>& subjects, const Sides& sides) {
  std::size_t gauges = 0;
  for (const Subject& subject : subjects) gauges += 1 + subject.policy.counters.size();
  return sides.base.config.time.false_alarm_rate * sides.share_of_risk /
         static_cast<double>(std::max<std::size_t>(gauges, 1));
}

std::vector<double> figures_of(const Gauge& gauge, const std::vector<Run>& runs,
                               double Run::*clock) {
  std::vector<double> figures;
  for (const Run& run : runs) {
    const auto counter = run.counters.find(gauge.counter);
    if (gauge.counter.empty()) {
      figures.push_back(run.*clock);
    } else if (counter != run.counters.end() && std::isfinite(counter->second)) {
      figures.push_back(counter->second);
    } else {
      return {};
    }
  }
  return figures;
}

double scale_of_base(const Gauge& gauge, const Result& base, const Result& head) {
  // Google Benchmark 1.9.0 stopped dividing a threaded benchmark's real time by its threads.
  const auto divisor = [](const Result& result) {
    return result.library < LibraryVersion{1, 9, 0} ? result.threads : 1;
  };
  const bool differs = (divisor(base) > 1) != (divisor(head) > 1) && base.threads == head.threads;
  return gauge.counter.empty() && differs ? static_cast<double>(divisor(base)) / divisor(head) : 1;
}

std::optional<std::string> obstacle_to(const Gauge& gauge, const Result& base, const Result& head) {
  for (const LibraryVersion& version : {LibraryVersion{1, 9, 0}, LibraryVersion{1, 9, 5}}) {
    if (gauge.counter.empty() || head.threads == 1 ||
        (base.library < version) == (head.library < version)) {
      continue;
    }
    return fmt::format(
        "Google Benchmark {}.{}.{} changed what threaded rates mean, and only one side has it",
        version[0], version[1], version[2]);
  }
  return std::nullopt;
}

}  // namespace flopgate
