// The figures of a commit: measuring it beside another, and taking them from the evidence.
#include "history/record.hpp"

#include <cmath>

#include "history/commit_pair.hpp"
#include "history/toolchain.hpp"
#include "judge/checks.hpp"
#include "probes/probe.hpp"

namespace flopgate {
namespace {

void record_time(RecordedBenchmark& recorded, const BenchmarkPair& pair, const Sides& sides) {
  const NoisyMetric time = noisy_metrics_of(pair, sides).front();
  const std::optional<Comparison> found =
      pair.samples.empty() ? std::nullopt : compare(pair, time, sides);
  recorded.nanoseconds = found ? found->head : median(time.figures(pair.head->result.runs));
  if (!found) return;
  const Estimate& estimate = found->estimate;
  if (estimate.interval && estimate.interval->low > 0 && std::isfinite(estimate.interval->high) &&
      estimate.ratio > 0 && std::isfinite(estimate.ratio)) {
    recorded.paired = estimate;
  }
}

void record_counters(RecordedBenchmark& recorded, const BenchmarkPair& pair, const Sides& sides) {
  for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
    const std::vector<double> figures = metric.figures(pair.head->result.runs);
    if (metric.counter.empty() || figures.empty()) continue;
    RecordedCounter counter{printable(metric.counter), median(figures)};
    const auto found = pair.samples.empty() ? std::nullopt : compare(pair, metric, sides);
    if (found && found->obstacle.empty()) {
      const Finding finding = found->estimate.finding;
      const bool is_clear = std::abs(found->head - found->base) > metric.floor;
      counter = {counter.name, found->head, found->base,
                 is_clear && (finding == Finding::kWorse || finding == Finding::kBetter),
                 is_clear && finding == Finding::kWorse};
    }
    recorded.counters.push_back(std::move(counter));
  }
}

void record_counts(RecordedBenchmark& recorded, const BenchmarkPair& pair, const Sides& sides) {
  const Works works = works_of(pair, sides);
  for (const auto& [metric, count] : works.head.counts) {
    recorded.counts.push_back({metric, count, count_in(&works.base.counts, metric),
                               metric == Metric::kClaimedFlops ? works.head.claim_slack : 0});
  }
  if (pair.head->observations.empty()) return;
  for (const Check& check : judge_observed(pair, sides)) {
    const auto* head = std::get_if<Count>(&check.head);
    const auto* base = std::get_if<Count>(&check.base);
    // Inconclusive: the count does not repeat.
    if (!row_of(check.metric).is_recorded || head == nullptr ||
        (check.status == Status::kInconclusive && !check.base_broken)) {
      continue;
    }
    recorded.counts.push_back({check.metric, *head,
                               base != nullptr ? std::optional(*base) : std::nullopt,
                               slack_of(check.metric, head->to_double())});
  }
}

void record_model(const ModelPair& model, const Sides& sides, std::vector<RecordedBenchmark>& all) {
  const ModelCounts base = model.base ? counts_of(*model.base) : ModelCounts{};
  const std::vector<Check> checks = judge_models({model}, sides);
  for (const auto& [component, count] : counts_of(*model.head).flops) {
    if (is_size(component)) continue;
    RecordedBenchmark recorded{.id = {kModelSuite, "", model.id.name(component)},
                               .counts = {{Metric::kFlops, count}}};
    if (base.flops.contains(component)) recorded.counts[0].base = base.flops.at(component);
    for (const Check& check : checks) {
      const auto* claim = std::get_if<Count>(&check.head);
      if (check.id == recorded.id && check.metric == Metric::kClaimedFlops && claim != nullptr) {
        recorded.counts.push_back({check.metric, *claim});
      }
    }
    all.push_back(std::move(recorded));
  }
}

// The log's path means nothing on another machine.
std::string without_log(std::string_view message) {
  return printable(
      message.substr(0, std::min(message.find('\n'), message.find("; the whole log"))));
}

}  // namespace

bool RecordedCount::agrees_with(const Count& other) const {
  return count == other || (slack > 0 && std::abs(count.to_double() - other.to_double()) <=
                                             slack * other.to_double());
}

std::vector<RecordedBenchmark> figures_to_record(const Evidence& evidence) {
  const Sides& sides = evidence.sides;
  std::vector<RecordedBenchmark> all;
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    if (!pair.head || !pair.head->ran()) continue;
    RecordedBenchmark recorded{pair.id()};
    if (pair.base && pair.base->id != pair.id()) recorded.former_id = pair.base->id;
    record_time(recorded, pair, sides);
    record_counts(recorded, pair, sides);
    record_counters(recorded, pair, sides);
    all.push_back(std::move(recorded));
  }
  for (const ModelPair& model : evidence.models) {
    if (model.head) record_model(model, sides, all);
  }
  return all;
}

std::string BrokenCommit::summary() const {
  const std::string line = without_log(what());
  constexpr std::string_view kHead = "the head ";
  return line.starts_with(kHead) ? "it " + line.substr(kHead.size()) : line;
}

CommitPair::CommitPair(Scope scope, const std::optional<std::string>& base,
                       const std::string& commit)
    : repository_({}), has_base_(base) {
  scope.stand_ins = false;
  try {
    const Revisions revisions = repository_.choose({.base = base.value_or(commit), .head = commit});
    const Checkouts checkouts = check_out(repository_, revisions, scope);
    const BuiltRevisions built = build_revisions(repository_, checkouts, scope);
    const Plan plan = make_plan(checkouts, built, scope);
    evidence_.sides = built.sides;
    evidence_.benchmarks = plan.benchmarks;
    evidence_.models = run_claims(plan.models, checkouts, built, repository_.progress());
  } catch (const NoMatch&) {
    throw;
  } catch (const CheckoutFailure&) {
    throw;
  } catch (const Error& error) {
    throw BrokenCommit(error.what());
  }
  // A slowdown that was allowed is one all the same.
  evidence_.sides.head.baselines.allowances.clear();
}

bool CommitPair::base_builds() const {
  return std::ranges::count(evidence_.sides.base_failures, "*", &BaseFailure::suite) == 0;
}

void CommitPair::keep_only(const std::vector<BenchmarkId>& ids) {
  const auto is_wanted = [&](const std::optional<Benchmark>& side) {
    return side && std::ranges::count(ids, side->id) > 0;
  };
  std::erase_if(evidence_.benchmarks, [&](const BenchmarkPair& pair) {
    return !is_wanted(pair.base) && !is_wanted(pair.head);
  });
}

void CommitPair::time(std::optional<double> tolerance) {
  BenchmarkPairs& pairs = evidence_.benchmarks;
  for (BenchmarkPair& pair : pairs) {
    pair.policy.tolerance = tolerance.value_or(pair.policy.tolerance);
    if (tolerance) pair.policy.counters.clear();
  }
  const double rate = evidence_.sides.base.config.time.false_alarm_rate;
  pairs = repository_.sampler().sample(with_risk(std::move(pairs), rate), evidence_.sides);
}

void CommitPair::count_executed() {
  evidence_.benchmarks = observe(std::move(evidence_.benchmarks), evidence_.sides,
                                 observations_fail, repository_.progress())
                             .pairs;
}

std::vector<RecordedBenchmark> CommitPair::figures() const {
  throw_if_interrupted();
  std::vector<RecordedBenchmark> all = figures_to_record(evidence_);
  if (has_base_) return all;
  for (RecordedBenchmark& benchmark : all) {
    benchmark.paired.reset();
    for (RecordedCount& count : benchmark.counts) count.base.reset();
    for (RecordedCounter& counter : benchmark.counters) counter = {counter.name, counter.value};
  }
  return all;
}

Strings CommitPair::toolchain() const {
  std::vector<const Program*> programs;
  for (const BenchmarkPair& pair : evidence_.benchmarks) {
    const Program* program = pair.head ? pair.head->program.get() : nullptr;
    if (program != nullptr && std::ranges::count(programs, program) == 0)
      programs.push_back(program);
  }
  return compilers_of(programs);
}

Strings CommitPair::failures() const {
  Strings lines;
  for (const BenchmarkPair& pair : evidence_.benchmarks) {
    if (!pair.head || pair.head->ran() || is_skipped(pair.head->result, pair.policy)) continue;
    lines.push_back(pair.id().name + ": " + without_log(pair.head->result.message));
  }
  return lines;
}

Scope with_spare_config(Scope scope, const fs::path& root) {
  if (!fs::exists(root / kConfigFile)) return scope;
  scope.spare_config = read_config(root / kConfigFile, kConfigFile);
  scope.spare_config->models.clear();  // their files came with it
  return scope;
}

}  // namespace flopgate
