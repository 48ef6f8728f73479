#include "evidence/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "stats/intervals.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

// An untouched benchmark can differ only through its data, so a few pairs within the tolerance are
// enough.
constexpr double kMissRiskIfUntouched = 0.08;

// Of one change's permissions the widest counts. Changes that are judged together each get theirs.
void grant_allowance(NoisyMetric& metric, const BenchmarkPair& pair, const Sides& sides) {
  std::map<std::string, NoisyMetric> by_change;
  for (const auto& [allowance, reason] : sides.head.baselines.allowances) {
    if (printable(allowance.counter) != printable(metric.counter) ||
        sides.base_of(pair).baselines.allowances.contains(allowance) ||
        !pair.is_matched_by(allowance.match)) {
      continue;
    }
    NoisyMetric& own = by_change[allowance.change];
    if (allowance.by > own.allowance || allowance.amount > own.allowed_amount) own.reason = reason;
    own.allowance = std::max(own.allowance, allowance.by);
    own.allowed_amount = std::max(own.allowed_amount, allowance.amount);
  }
  for (const auto& [change, own] : by_change) {
    metric.allowance += own.allowance * (1 + metric.allowance);
    metric.allowed_amount += own.allowed_amount;
    metric.reason += (metric.reason.empty() || own.reason.empty() ? "" : "; ") + own.reason;
  }
}

// What the base's figure must be multiplied by, to mean what the head's does.
double scale_of_base(const BenchmarkPair& pair, const NoisyMetric& metric) {
  const Result& base = pair.base->result;
  const Result& head = pair.head->result;
  return metric.counter.empty() && base.threads == head.threads ? base.time_scale / head.time_scale
                                                                : 1;
}

bool both_have(const BenchmarkPair& pair, const NoisyMetric& metric) {
  return pair.both_ran() && !metric.figures(pair.base->result.runs).empty() &&
         !metric.figures(pair.head->result.runs).empty();
}

bool changed_meaning(const BenchmarkPair& pair, const NoisyMetric& metric) {
  const Result& base = pair.base->result;
  const Result& head = pair.head->result;
  return !metric.counter.empty() && base.threads == head.threads &&
         base.counter_version != head.counter_version;
}

// A peak, say, may grow with the iterations that it covers, by no rule that is known.
bool may_grow_by_span(const BenchmarkPair& pair, const NoisyMetric& metric, double ratio) {
  const auto& base = pair.base->result.counter_spans;
  const auto& head = pair.head->result.counter_spans;
  return base.contains(metric.counter) && head.contains(metric.counter) && ratio > 1 &&
         ratio <= head.at(metric.counter).covered / base.at(metric.counter).covered;
}

Comparison compare_files(const BenchmarkPair& pair, const NoisyMetric& metric) {
  std::size_t repetitions = SIZE_MAX;
  const auto summary_of = [&](const Result& result) {
    const std::optional<Summary>& aggregate = result.aggregate_real_time;
    repetitions = std::min(repetitions,
                           aggregate ? static_cast<std::size_t>(aggregate->degrees_of_freedom) + 1
                                     : result.runs.size());
    return metric.counter.empty() && aggregate ? *aggregate
                                               : summarise(metric.figures(result.runs));
  };
  Summary base = summary_of(pair.base->result);
  const Summary head = summary_of(pair.head->result);
  for (double* figure : {&base.centre, &base.standard_error, &base.range.low, &base.range.high}) {
    *figure *= scale_of_base(pair, metric);
  }
  if (may_grow_by_span(pair, metric, ratio_of(base.centre, head.centre))) {
    return {.obstacle = "the head's figure covers more iterations than the base's"};
  }
  return {base.centre, head.centre,
          estimate_unpaired(base, head, metric.band(base.centre), pair.false_alarm_risk),
          "unpaired", repetitions};
}

// Deleting a timing does not free a change from it.
std::optional<StoredTiming> binding_timing(const BenchmarkPair& pair, const NoisyMetric& metric,
                                           const Sides& sides) {
  const auto stored = stored_timing(sides.head.baselines, pair, metric, *sides.stored_machine);
  return stored ? stored : stored_timing(sides.base.baselines, pair, metric, *sides.stored_machine);
}

// The figures fail only against the far end of the stored interval.
std::optional<Comparison> compare_with_stored(const BenchmarkPair& pair, const NoisyMetric& metric,
                                              const Sides& sides) {
  const StoredTiming stored = *binding_timing(pair, metric, sides);
  std::vector<double> figures;
  const auto estimate_from = [&](double reference) {
    std::vector<double> ratios = figures;
    for (double& ratio : ratios) ratio = ratio_of(reference, ratio);
    return estimate_paired(ratios, metric.band(reference), {pair.false_alarm_risk});
  };
  Estimate estimate;
  for (const double figure : head_figures(pair, metric)) {
    figures.push_back(figure);
    estimate = estimate_from(stored.median);
    if (estimate.finding == Finding::kWorse &&
        estimate_from(estimate.ratio > 1 ? stored.high : stored.low).finding != Finding::kWorse) {
      estimate.finding = Finding::kUndecided;
    }
    if (estimate.finding != Finding::kUndecided) break;
  }
  if (figures.empty()) return std::nullopt;
  Comparison comparison{stored.median, median(figures), estimate, "stored", figures.size()};
  const auto before = stored_timing(sides.base.baselines, pair, metric, *sides.stored_machine);
  if (before && before->median != stored.median) comparison.superseded = before->median;
  return comparison;
}

bool uses_stored(const BenchmarkPair& pair, const NoisyMetric& metric, const Sides& sides) {
  return sides.stored_machine && !obstacle_to_stored(pair, metric, sides);
}

}  // namespace

Band NoisyMetric::band(double base) const {
  Band band{.low = 1 / (1 + tolerance),
            .high = 1 + tolerance,
            .fails_below = direction != Direction::kLower,
            .fails_above = direction != Direction::kHigher};
  if (band.fails_above) band.high = std::max(band.high, 1 + allowance);
  if (band.fails_below) band.low = std::min(1 - tolerance, 1 / (1 + allowance));
  if (const double slack = std::max(floor, allowed_amount); slack > 0 && base != 0) {
    band.low = std::min(band.low, 1 - slack / std::abs(base));
    band.high = std::max(band.high, 1 + slack / std::abs(base));
  }
  // A change of exactly the tolerance is within it, however its decimals round.
  constexpr double kRounding = 1e-12;
  band.low -= kRounding;
  band.high += kRounding;
  return band;
}

std::vector<double> NoisyMetric::figures(const std::vector<Run>& runs, bool on_processor) const {
  std::vector<double> all;
  for (const Run& run : runs) {
    const auto found = run.counters.find(counter);
    if (counter.empty()) {
      all.push_back(on_processor ? run.cpu_nanoseconds : run.real_nanoseconds);
    } else if (found != run.counters.end() && std::isfinite(found->second)) {
      all.push_back(found->second);
    } else {
      return {};
    }
  }
  return all;
}

std::vector<NoisyMetric> noisy_metrics_of(const BenchmarkPair& pair, const Sides& sides) {
  const Policy& policy = pair.policy;
  std::vector<NoisyMetric> metrics = {
      {"", row_of(Metric::kTime).direction, policy.tolerance, policy.floor_nanoseconds}};
  for (const auto& [name, rule] : policy.counters) {
    metrics.push_back(
        {name, rule.direction, rule.tolerance.value_or(policy.tolerance), rule.floor});
  }
  for (NoisyMetric& metric : metrics) grant_allowance(metric, pair, sides);
  return metrics;
}

std::optional<Comparison> compare(const BenchmarkPair& pair, const NoisyMetric& metric,
                                  const Sides& sides) {
  if (uses_stored(pair, metric, sides)) return compare_with_stored(pair, metric, sides);
  if (!both_have(pair, metric)) return std::nullopt;
  if (changed_meaning(pair, metric)) {
    return Comparison{.obstacle = "the sides' versions of the harness mean different things by it"};
  }
  if (sides.are_files) return compare_files(pair, metric);
  PairedComparison paired(pair, metric);
  paired.catch_up();
  return paired.result();
}

bool needs_pairs(const BenchmarkPair& pair, const NoisyMetric& metric, const Sides& sides) {
  return both_have(pair, metric) && !changed_meaning(pair, metric) &&
         !uses_stored(pair, metric, sides);
}

// A counter may come from the benchmark's own wall clock, which sharing a core would double.
PairedComparison::PairedComparison(const BenchmarkPair& pair, NoisyMetric metric)
    : pair_(&pair),
      metric_(std::move(metric)),
      wants_(pair.shares_core && metric_.counter.empty() ? Sampling::kShared : Sampling::kAlone) {}

std::optional<Sampling> PairedComparison::catch_up() {
  while (wants_) {
    std::size_t& next = next_.at(static_cast<std::size_t>(*wants_));
    if (next >= pair_->samples.size()) break;
    if (const Sample& sample = pair_->samples[next++]; sample.kind == wants_) add(sample);
  }
  return wants_;
}

void PairedComparison::add(const Sample& sample) {
  const std::vector<double> base = metric_.figures(sample.base, pair_->is_pinned);
  const std::vector<double> head = metric_.figures(sample.head, pair_->is_pinned);
  if (head.empty()) {
    wants_.reset();
    result_.reset();
  }
  if (base.empty() || head.empty()) return;
  Pairs& pairs = figures_.of(sample.kind);
  pairs.add(median(base) * scale_of_base(*pair_, metric_), median(head));
  const Risks risks{pair_->false_alarm_risk,
                    pair_->is_touched == false ? kMissRiskIfUntouched : kMissRisk,
                    pair_->may_use_device(), pair_->is_touched == false};
  const Conclusion conclusion = conclude(figures_, metric_.band(median(pairs.bases())), risks);
  wants_ = conclusion.next;
  const Pairs& basis = figures_.of(conclusion.basis);
  result_ = {median(basis.bases()), median(basis.heads()), conclusion.estimate,
             method_name(conclusion.basis), basis.size()};
  // Two medians taken apart would carry the noise that pairing cancels.
  if (result_->base > 0 && std::isfinite(conclusion.estimate.ratio)) {
    result_->head = result_->base * conclusion.estimate.ratio;
  }
}

double time_ratio(const BenchmarkPair& pair, const Sample& sample) {
  const NoisyMetric time;
  return ratio_of(median(time.figures(sample.base, pair.is_pinned)) * scale_of_base(pair, time),
                  median(time.figures(sample.head, pair.is_pinned)));
}

bool is_slow_as_built(const BenchmarkPair& pair, const std::vector<Sample>& samples,
                      const Sides& sides) {
  constexpr double kMuch = 1.1;
  if (!pair.varies_layout || !pair.both_ran()) return false;
  const NoisyMetric time = noisy_metrics_of(pair, sides).front();
  const std::optional<Comparison> varied = compare(pair, time, sides);
  return varied && varied->estimate.finding != Finding::kWorse &&
         std::ranges::all_of(samples, [&](const Sample& sample) {
           return time_ratio(pair, sample) >
                  std::max(time.band(varied->base).high, kMuch * varied->estimate.ratio);
         });
}

std::string method_name(Sampling kind) {
  return std::string(
      name_of(kind == Sampling::kShared ? Method::kSharedCore : Method::kAlternating));
}

std::optional<StoredTiming> stored_timing(const Baselines& baselines, const BenchmarkPair& pair,
                                          const NoisyMetric& metric, const std::string& machine) {
  const auto timings = baselines.timings.find(machine);
  if (timings == baselines.timings.end()) return std::nullopt;
  for (const BenchmarkId& id : {pair.id(), pair.base ? pair.base->id : pair.id()}) {
    const auto found = timings->second.find({id, metric.counter});
    if (found != timings->second.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_to_stored(const BenchmarkPair& pair, const NoisyMetric& metric,
                                              const Sides& sides) {
  if (sides.base.baselines.timings_are_lost) return "the base's stored timings are damaged";
  if (binding_timing(pair, metric, sides)) return std::nullopt;
  const auto& timings = sides.head.baselines.timings;
  if (timings.empty() || timings.contains(*sides.stored_machine)) return "no timing is stored";
  Strings others;
  for (const auto& entry : timings) others.push_back(entry.first);
  return fmt::format("the stored timings come from another machine ({}); this one is {}",
                     join(others, "; "), *sides.stored_machine);
}

std::vector<double> head_figures(const BenchmarkPair& pair, const NoisyMetric& metric) {
  std::vector<double> figures;
  for (const Sample& sample : pair.head_samples) {
    const std::vector<double> repetitions = metric.figures(sample.head);
    if (repetitions.empty()) return {};
    figures.push_back(median(repetitions));
  }
  return figures;
}

}  // namespace flopgate
