#include "verdict/unpaired_readings.hpp"

#include <algorithm>

#include "stats/unpaired.hpp"
#include "verdict/gauges.hpp"

namespace flopgate {
namespace {

std::optional<Summary> summary_of(const Gauge& gauge, const Result& result) {
  if (gauge.counter.empty() && result.aggregate_real_time) return result.aggregate_real_time;
  std::vector<double> figures = figures_of(gauge, result.runs);
  if (figures.empty()) return std::nullopt;
  return summarise(std::move(figures));
}

std::size_t repetitions_of(const Result& result) {
  if (!result.aggregate_real_time) return result.runs.size();
  return static_cast<std::size_t>(result.aggregate_real_time->degrees_of_freedom) + 1;
}

// A peak may grow with the iterations that a MemoryManager watched, by no rule that is known.
std::string unlike_peaks(const Gauge& gauge, const Result& base, const Result& head) {
  const auto watched = [](const Result& result) {
    return std::min(result.runs.front().iterations / result.threads, kMemoryIterations);
  };
  const auto peak = [&](const Result& result) { return figures_of(gauge, result.runs).front(); };
  if (gauge.counter != "max_bytes_used" || watched(head) <= watched(base) ||
      peak(head) <= peak(base) || peak(head) / watched(head) > peak(base) / watched(base)) {
    return "";
  }
  return "the head's peak is over more iterations than the base's";
}

}  // namespace

void read_unpaired(std::vector<Subject>& subjects, const Sides& sides) {
  const double risk = risk_per_gauge(subjects, sides);
  for (Subject& subject : subjects) {
    if (!subject.both_ran()) continue;
    const Result& before = subject.base->result;
    const Result& after = subject.head->result;
    for (const Gauge& gauge : gauges_of(subject, sides)) {
      std::optional<Summary> base = summary_of(gauge, before);
      const std::optional<Summary> head = summary_of(gauge, after);
      if (!base || !head) continue;
      for (double* figure :
           {&base->centre, &base->standard_error, &base->range.low, &base->range.high}) {
        *figure *= scale_of_base(gauge, before, after);
      }
      subject.readings[gauge.counter] = {
          .base = base->centre,
          .head = head->centre,
          .estimate = estimate_unpaired(*base, *head, band_of(gauge, base->centre), risk),
          .method = "unpaired",
          .samples = std::min(repetitions_of(before), repetitions_of(after)),
          .obstacle =
              obstacle_to(gauge, before, after).value_or(unlike_peaks(gauge, before, after))};
    }
  }
}

}  // namespace flopgate
