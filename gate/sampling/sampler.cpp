#include "sampling/sampler.hpp"

#include <algorithm>
#include <limits>

#include "evidence/comparison.hpp"
#include "os/machine.hpp"
#include "sampling/job.hpp"
#include "sampling/second_look.hpp"

namespace flopgate {
namespace {

// A change of exactly the tolerance is never decided, and must not take a large suite's budget.
constexpr int kMostRounds = 600;

// The default budget lets even the slowest benchmarks be failed and confirmed.
constexpr double kLeastBudget = 60;
constexpr double kBudgetPerBenchmark = 10;
constexpr double kRoundsInBudget = 50;
constexpr Budget kNoBudget{std::numeric_limits<double>::infinity()};

// Pairs that run at once share the memory's bandwidth, and must fit in it with room to spare.
constexpr std::size_t kMostCores = 8;
constexpr double kShareOfMemory = 0.25;

// Enough for an interval that a few disturbed launches do not widen.
constexpr std::size_t kLaunchesToStore = 24;

// Fewer say little about noise, and more add little.
constexpr std::size_t kFewestCalibrationPairs = 20;
constexpr std::size_t kMostCalibrationPairs = 150;

// Those that take their next samples at once: neighbours that each want one core, or else one job.
std::vector<std::vector<Job*>> waves_of(std::vector<Job>& jobs, std::size_t cores) {
  std::vector<std::vector<Job*>> waves;
  // For each kind of sample and of layout: the wave that is filling, and its memory.
  std::map<std::pair<Sampling, bool>, std::pair<std::size_t, double>> filling;
  for (Job& job : jobs) {
    const std::optional<Sampling> kind = job.wants_one_core();
    if (!kind) {
      waves.push_back({&job});
      continue;
    }
    const auto [found, is_first] = filling.try_emplace({*kind, job.varies_layout()});
    auto& [wave, bytes] = found->second;
    bytes += job.bytes();
    if (is_first || waves[wave].size() >= std::min(cores, kMostCores) ||
        bytes > kShareOfMemory * memory_bytes()) {
      wave = waves.size();
      waves.emplace_back();
      bytes = job.bytes();
    }
    waves[wave].push_back(&job);
  }
  return waves;
}

// In turn, so that a noisy spell is spread over all of them, until each is settled or the budget is
// spent. The default budget is made from what the first round took. Returns the budget for
// further sampling: what is left of a set one.
Budget take_turns(std::vector<Job> jobs, Budget budget, const Sampler& sampler) {
  const auto count_open = [&] {
    std::erase_if(jobs, [](const Job& job) { return job.open().empty(); });
    std::size_t open = 0;
    for (const Job& job : jobs) open += job.open().size();
    return open;
  };
  const std::size_t total = count_open();
  if (total > 0) sampler.progress.stage("timing " + counted(total, "benchmark"));
  const Budget given = budget;
  const double start = sampler.launcher.seconds();
  const auto spent = [&] { return sampler.launcher.seconds() - start; };
  const auto is_spent = [&] { return !budget.grows && spent() > budget.seconds; };
  for (int round = 1; round <= kMostRounds && !is_spent(); ++round) {
    const std::size_t open = count_open();
    if (open == 0) break;
    for (const std::vector<Job*>& wave : waves_of(jobs, sampler.launcher.cores())) {
      if (is_spent()) break;
      sampler.progress.update(fmt::format("timing, round {}, {} of {} decided: {}", round,
                                          total - open, total, wave[0]->open().front()->id().name));
      Job::take_samples(wave, Layouts::kFirst + round, sampler.launcher);
    }
    if (budget.grows) {
      budget = {
          std::max({budget.seconds, kLeastBudget, kBudgetPerBenchmark * static_cast<double>(total),
                    kRoundsInBudget * spent()})};
    }
  }
  for (const Job& job : jobs) {
    for (BenchmarkPair* pair : job.open()) pair->ran_out = true;
  }
  return given.grows ? given : Budget{given.seconds - spent()};
}

// Without `layouts`, for the head alone.
std::vector<Batch> able_batches(BenchmarkPairs& pairs, const Layouts* layouts) {
  Batch able;
  for (BenchmarkPair& pair : pairs) {
    if (layouts == nullptr ? pair.head_ran() : pair.both_ran()) able.push_back(&pair);
  }
  return batches_of(able);
}

std::vector<Job> jobs_for(BenchmarkPairs& pairs, const RuleMaker& make_rule,
                          Layouts* layouts = nullptr) {
  std::vector<Batch> batches = able_batches(pairs, layouts);
  // A wave takes as long as its longest job, and has one layout.
  std::ranges::stable_sort(batches, {}, [](const Batch& batch) {
    return std::pair(batch[0]->varies_layout, batch[0]->head->smoke_seconds);
  });
  std::vector<Job> jobs;
  jobs.reserve(batches.size());
  for (const Batch& batch : batches) jobs.emplace_back(batch, make_rule, layouts);
  return jobs;
}

// One launch of the head with a trap in each changed function.
bool reaches_a_change(const Batch& batch, Layouts& layouts, Launcher& launcher) {
  layouts.has_trapped(*batch[0]);  // a check that was killed may have left the sign
  const Launched launched =
      launcher.alone(launch_of(batch, &BenchmarkPair::head, tracing_options(*batch[0])));
  return layouts.has_trapped(*batch[0]) ||
         std::ranges::any_of(launched.results,
                             [](const Result& result) { return result.outcome != Outcome::kRan; });
}

// Finds out whose layout can vary, and which the change touches.
void study_code(BenchmarkPairs& pairs, Layouts& layouts, bool varies_identical,
                const Sampler& sampler) {
  for (const Batch& batch : able_batches(pairs, &layouts)) {
    sampler.progress.update("comparing the code of " + batch[0]->id().name);
    const double start = sampler.launcher.seconds();
    CodeStudy study;
    for (const BenchmarkPair* pair : batch) study = layouts.study(*pair, varies_identical);
    const bool may_vary = std::ranges::all_of(batch, [](const BenchmarkPair* pair) {
      return pair->policy.vary_layout && !pair->runs_on_gpu(*pair->head);
    });
    // Where placement is part of the change, anything that moves is touched.
    std::optional<bool> is_touched =
        may_vary || study.is_identical ? study.has_changes : std::nullopt;
    if (is_touched == true) layouts.arrange(*batch.back(), Layouts::kTrapped);
    const double arranged = sampler.launcher.seconds();
    if (is_touched == true) is_touched = reaches_a_change(batch, layouts, sampler.launcher);
    batch[0]->layout_seconds = arranged - start;
    batch[0]->seconds += sampler.launcher.seconds() - arranged;
    for (BenchmarkPair* pair : batch) {
      pair->is_touched = is_touched;
      pair->varies_layout = may_vary && study.can_vary;
      if (may_vary) pair->layout_obstacle = study.obstacle;
    }
  }
}

// The first launches were as built. Where they hint that the head is much slower so, more follow,
// for as long as they agree.
void sample_as_built(BenchmarkPairs& pairs, const Sides& sides, Layouts& layouts,
                     Launcher& launcher) {
  for (BenchmarkPair& pair : pairs) {
    if (!pair.varies_layout || !pair.both_ran() || pair.ran_out ||
        !is_slow_as_built(
            pair, {{Sampling::kAlone, pair.base->result.runs, pair.head->result.runs}}, sides))
      continue;
    layouts.arrange(pair, Layouts::kAsBuilt);
    const double start = launcher.seconds();
    BenchmarkPair built{pair.base, pair.head, pair.policy};
    const auto while_slow = [&]() -> std::optional<Sampling> {
      if (built.samples.size() >= kPairsAsBuilt || !is_slow_as_built(pair, built.samples, sides))
        return std::nullopt;
      return built.shares_core ? Sampling::kShared : Sampling::kAlone;
    };
    Job job(
        {&built}, [&](const BenchmarkPair&) { return while_slow; }, &layouts);
    while (!job.open().empty()) Job::take_samples(std::array{&job}, Layouts::kAsBuilt, launcher);
    pair.as_built = std::move(built.samples);
    pair.seconds += launcher.seconds() - start;
  }
}

// Returns the pairs to sample again. These few launches are outside the budget: leaving them out
// would be a way to pass.
Batch take_second_looks(BenchmarkPairs& pairs, const Sides& sides, Layouts& layouts,
                        const Sampler& sampler) {
  Batch doubted;
  BenchmarkPairs looks;
  for (BenchmarkPair& pair : pairs) {
    std::optional<BenchmarkPair> look = second_look_at(pair, sides);
    if (!look) continue;
    doubted.push_back(&pair);
    looks.push_back(std::move(*look));
  }
  const RuleMaker while_it_disagrees = [&](const BenchmarkPair& look) -> StoppingRule {
    return [&]() -> std::optional<Sampling> {
      if (!wants_to_look_on(*doubted[&look - looks.data()], look, sides)) return std::nullopt;
      return look.shares_core ? Sampling::kShared : Sampling::kAlone;
    };
  };
  take_turns(jobs_for(looks, while_it_disagrees, &layouts), kNoBudget, sampler);
  Batch again;
  for (std::size_t i = 0; i < looks.size(); ++i) {
    if (follow_second_look(*doubted[i], looks[i], sides)) again.push_back(doubted[i]);
  }
  return again;
}

StoppingRule until_paired_settle(const BenchmarkPair& pair, const Sides& sides) {
  std::vector<PairedComparison> comparisons;
  for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
    if (needs_pairs(pair, metric, sides)) comparisons.emplace_back(pair, metric);
  }
  // The kinds take turns, or a time that stays undecided would leave a counter without samples.
  return [&pair, comparisons]() mutable {
    const auto taken = [&](Sampling kind) {
      return std::ranges::count(pair.samples, kind, &Sample::kind);
    };
    std::optional<Sampling> next;
    for (PairedComparison& comparison : comparisons) {
      const std::optional<Sampling> wanted = comparison.catch_up();
      if (wanted && (!next || taken(*wanted) < taken(*next))) next = wanted;
    }
    return next;
  };
}

StoppingRule until_stored_settle(const BenchmarkPair& pair, const Sides& sides) {
  return [&]() -> std::optional<Sampling> {
    for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
      if (obstacle_to_stored(pair, metric, sides) || metric.figures(pair.head_runs()).empty())
        continue;
      const std::optional<Comparison> so_far = compare(pair, metric, sides);
      if (!so_far || so_far->estimate.finding == Finding::kUndecided) return Sampling::kAlone;
    }
    return std::nullopt;
  };
}

}  // namespace

std::vector<Batch> batches_of(const Batch& pairs) {
  const auto program_of = [](const std::optional<Benchmark>& side) {
    return side ? side->program.get() : nullptr;
  };
  std::vector<Batch> batches;
  std::map<std::pair<const Program*, const Program*>, std::size_t> shared;
  for (BenchmarkPair* pair : pairs) {
    std::size_t place = batches.size();
    if ((!pair->base || pair->base->shares_launch) && (!pair->head || pair->head->shares_launch)) {
      place =
          shared.try_emplace({program_of(pair->base), program_of(pair->head)}, place).first->second;
    }
    batches.resize(std::max(batches.size(), place + 1));
    batches[place].push_back(pair);
  }
  return batches;
}

Launch launch_of(const Batch& batch, std::optional<Benchmark> BenchmarkPair::*side,
                 const LaunchOptions& options) {
  Launch launch{.options = options};
  for (const BenchmarkPair* pair : batch) launch.cases.push_back(&*(pair->*side));
  return launch;
}

BenchmarkPairs Sampler::sample(BenchmarkPairs pairs, const Sides& sides) const {
  if (sides.stored_machine) {
    const RuleMaker stored = [&](const BenchmarkPair& pair) {
      return until_stored_settle(pair, sides);
    };
    take_turns(jobs_for(pairs, stored), sides.budget(), *this);
  }
  const std::unique_ptr<Layouts> layouts = launcher.layouts();
  const auto wants_pairs = [&](const BenchmarkPair& pair) {
    return until_paired_settle(pair, sides)().has_value();
  };
  if (std::ranges::none_of(pairs, wants_pairs)) return pairs;
  study_code(pairs, *layouts, false, *this);
  const RuleMaker paired = [&](const BenchmarkPair& pair) {
    return until_paired_settle(pair, sides);
  };
  const Budget rest = take_turns(jobs_for(pairs, paired, layouts.get()), sides.budget(), *this);
  std::vector<Job> again;
  for (const Batch& batch : batches_of(take_second_looks(pairs, sides, *layouts, *this)))
    again.emplace_back(batch, paired, layouts.get());
  take_turns(std::move(again), rest, *this);
  if (!sides.stored_machine) sample_as_built(pairs, sides, *layouts, launcher);
  return pairs;
}

BenchmarkPairs Sampler::sample_for_storing(BenchmarkPairs pairs) const {
  const RuleMaker enough = [](const BenchmarkPair& pair) -> StoppingRule {
    return [&] {
      return pair.head_samples.size() < kLaunchesToStore ? std::optional(Sampling::kAlone)
                                                         : std::nullopt;
    };
  };
  take_turns(jobs_for(pairs, enough), kNoBudget, *this);
  return pairs;
}

BenchmarkPairs Sampler::sample_for(double seconds_each, BenchmarkPairs pairs) const {
  const RuleMaker enough = [&](const BenchmarkPair& pair) -> StoppingRule {
    return [&]() -> std::optional<Sampling> {
      const std::size_t most =
          pair.seconds < seconds_each ? kMostCalibrationPairs : kFewestCalibrationPairs;
      if (pair.samples.size() >= most) return std::nullopt;
      return pair.shares_core ? Sampling::kShared : Sampling::kAlone;
    };
  };
  const std::unique_ptr<Layouts> layouts = launcher.layouts();
  study_code(pairs, *layouts, true, *this);
  take_turns(jobs_for(pairs, enough, layouts.get()), kNoBudget, *this);
  return pairs;
}

}  // namespace flopgate
