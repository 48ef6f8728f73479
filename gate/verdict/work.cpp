#include "verdict/work.hpp"

#include <algorithm>
#include <cmath>

#include "text/error.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// A rate times a time gives the count back to about 15 digits.
constexpr double kRateRounding = 1e-12;

bool within(double slack, double value, double reference) {
  return std::abs(value - reference) <= slack * reference;
}

Variables variables_of(const Benchmark& benchmark, const Description& description) {
  // merge() keeps what is there, so the most specific source comes first.
  Variables variables;
  if (description.label_pattern)
    variables = description.label_pattern->find(benchmark.result.label);
  if (description.name_pattern) {
    variables.merge(description.name_pattern->find(benchmark.listed_name));
  }
  variables.merge(name_arguments(benchmark.listed_name));
  for (const auto& [name, value] : benchmark.result.runs.front().counters) {
    const std::optional<Count> whole = Count::from_double(value);
    variables.emplace(name, whole ? whole->digits() : fmt::format("{}", value));
  }
  return variables;
}

Count analytical_count(const Benchmark& benchmark, const Description& description) {
  try {
    return description.flops->evaluate(variables_of(benchmark, description));
  } catch (const Error& error) {
    throw Error("{}, flops = \"{}\": {}", description.flops_rule, description.flops->text(),
                error.what());
  }
}

std::optional<Count> claimed_count(const Benchmark& benchmark, const ClaimSource& source,
                                   double slack) {
  const double Run::*clock =
      uses_real_time(benchmark.listed_name) ? &Run::real_nanoseconds : &Run::cpu_nanoseconds;
  std::vector<double> claims;
  for (const Run& run : benchmark.result.runs) {
    const auto counter = run.counters.find(source.counter);
    if (counter == run.counters.end()) continue;
    claims.push_back(source.is_rate
                         ? std::round(counter->second * (run.*clock / kNanosecondsPerSecond))
                         : counter->second);
  }
  if (claims.empty()) {
    if (!source.named_by_rule) return std::nullopt;
    throw Error("a rule names the counter '{}', which this benchmark lacks", source.counter);
  }
  const std::string advice =
      source.is_rate
          ? "if the benchmark works the rate out on a clock of its own, set claim_tolerance"
          : fmt::format("if it is a rate, give it a rule with flops_rate = \"{}\"", source.counter);
  std::optional<Count> count = Count::from_double(claims.front());
  if (!count) {
    throw Error("the counter '{}' gives {}, which is no count; {}", source.counter, claims.front(),
                advice);
  }
  for (const double claim : claims) {
    if (within(2 * slack, claim, claims.front())) continue;
    throw Error("the counter '{}' gave a count of {} and then of {}; {}", source.counter,
                claims.front(), claim, advice);
  }
  return count;
}

Work work_of(const Benchmark& benchmark, const Config& config, double claim_tolerance) {
  const Description description = description_for(config, target_of(benchmark));
  Work work{.claim_slack =
                std::max(claim_tolerance, description.claim.is_rate ? kRateRounding : 0)};
  const auto record = [&](Metric metric, auto count) {
    try {
      if (const std::optional<Count> value = count()) work.counts.emplace(metric, *value);
    } catch (const Error& error) {
      work.errors[metric] = error.what();
    }
  };
  if (description.flops) {
    record(Metric::kFlops, [&] { return analytical_count(benchmark, description); });
  }
  if (!description.claim.counter.empty()) {
    record(Metric::kClaimedFlops,
           [&] { return claimed_count(benchmark, description.claim, work.claim_slack); });
  }
  return work;
}

}  // namespace

bool Work::agrees(Metric metric, const Count& count, const Count& other) const {
  // A counter is a double: past 2^53, the nearest one is all that a benchmark can claim.
  return count == other || (metric == Metric::kClaimedFlops &&
                            within(claim_slack, count.to_double(), other.to_double()));
}

Works works_of(const Subject& subject, const Sides& sides) {
  Works works{.claim_tolerance = subject.policy.claim_tolerance};
  if (subject.base && subject.base->ran()) {
    works.base = work_of(*subject.base, sides.base_of(subject).config, works.claim_tolerance);
    // A claim that the base does not have follows the head's policy.
    if (!works.base.counts.contains(Metric::kClaimedFlops)) {
      works.claim_tolerance = head_policy_of(subject, sides).claim_tolerance;
    }
  }
  works.head = work_of(*subject.head, sides.head.config, works.claim_tolerance);
  return works;
}

std::optional<Count> count_in(const Counts* counts, Metric metric) {
  if (counts == nullptr || !counts->contains(metric)) return std::nullopt;
  return counts->at(metric);
}

}  // namespace flopgate
