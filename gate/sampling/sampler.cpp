#include "sampling/sampler.hpp"

#include <algorithm>
#include <functional>
#include <limits>

#include "evidence/comparison.hpp"
#include "os/machine.hpp"
#include "sampling/method.hpp"

namespace flopgate {
namespace {

// A change of exactly the tolerance is never decided, and must not take a large suite's budget.
constexpr int kMostRounds = 600;

// The default budget lets even the slowest benchmarks be failed and confirmed.
constexpr double kLeastBudget = 60;
constexpr double kBudgetPerBenchmark = 10;
constexpr double kRoundsInBudget = 50;
constexpr double kNoBudget = std::numeric_limits<double>::infinity();

// In a row. The base is not the change's fault, and it ran once already.
constexpr int kBaseFailuresBorne = 3;

// Enough for an interval that a few disturbed launches do not widen.
constexpr std::size_t kLaunchesToStore = 24;

// Fewer say little about noise, and more add little.
constexpr std::size_t kFewestCalibrationPairs = 20;
constexpr std::size_t kMostCalibrationPairs = 150;

// Looks at a pair's samples so far, and says which kind to take next; nothing once it is settled.
using StoppingRule = std::function<std::optional<Sampling>()>;
using RuleMaker = std::function<StoppingRule(const BenchmarkPair&)>;

// Spread over one page.
std::size_t padding_for(std::size_t sample) {
  return sample * 656 % 4096;
}

bool all_ran(const Launched& launched) {
  return std::ranges::all_of(launched.results,
                             [](const Result& r) { return r.outcome == Outcome::kRan; });
}

bool blames_machine(const Launched& launched) {
  return std::ranges::any_of(launched.results, &Result::blames_machine);
}

void give_up(BenchmarkPair& pair, Benchmark& side, Result failed) {
  side.result = std::move(failed);
  side.result.blames_machine = true;  // since it ran before
  pair.samples.clear();
  pair.head_samples.clear();
}

// The sampling of one batch, a launch or a pair of launches at a time.
class Job {
 public:
  Job(const Batch& batch, RuleMaker make_rule, bool is_head_alone)
      : make_rule_(std::move(make_rule)),
        is_head_alone_(is_head_alone),
        is_pinned_(!is_head_alone &&
                   std::ranges::all_of(batch, [](auto* pair) { return shares_a_core(*pair); })),
        // The base plays no part in a launch of the head alone, as it had none in the stored
        // figures.
        length_(is_head_alone ? BenchmarkPair{{}, batch[0]->head, batch[0]->policy} : *batch[0],
                is_pinned_),
        priority_(priority_for(is_head_alone ? BenchmarkPair{{}, batch[0]->head, batch[0]->policy}
                                             : *batch[0])) {
    for (BenchmarkPair* pair : batch) {
      if (!is_head_alone) pair->is_pinned = pair->shares_core = is_pinned_;
      cases_.push_back({pair, make_rule_(*pair)});
    }
    drop_settled();
  }

  Batch open() const {
    Batch batch;
    for (const Case& one : cases_) batch.push_back(one.pair);
    return batch;
  }

  void take_sample(Launcher& launcher) {
    const double start = launcher.seconds();
    const Sampling wanted = *cases_.front().wants;
    Sampling kind = wanted;
    auto [base, head] = launch_until_sound(kind, launcher);
    const double seconds = (launcher.seconds() - start) / static_cast<double>(cases_.size());
    for (std::size_t i = 0; i < cases_.size(); ++i) {
      Case& one = cases_[i];
      one.pair->seconds += seconds;
      if (kind != wanted) stop_sharing(one);
      take(one, kind, is_head_alone_ ? nullptr : &base.results.at(i), head.results.at(i));
    }
    drop_settled();
  }

 private:
  struct Case {
    BenchmarkPair* pair;
    StoppingRule rule;
    std::optional<Sampling> wants;
    int base_failures = 0;
  };

  // Sides that fail on a shared core may be competing for a port, a lock or memory, and real-time
  // scheduling must never be what fails a benchmark. So each is given up before a failure counts.
  std::pair<Launched, Launched> launch_until_sound(Sampling& kind, Launcher& launcher) {
    for (bool may_repeat = true;;) {
      auto both = launch(kind, launcher);
      if (all_ran(both.first) && all_ran(both.second)) return both;
      if ((blames_machine(both.first) || blames_machine(both.second)) &&
          std::exchange(may_repeat, false))
        continue;
      if (std::exchange(kind, Sampling::kAlone) == Sampling::kShared) continue;
      if (std::exchange(priority_, Priority::kHigh) != Priority::kRealTime) return both;
    }
  }

  // The base's results and the head's. All that might favour one side varies from pair to pair.
  std::pair<Launched, Launched> launch(Sampling kind, Launcher& launcher) {
    LaunchOptions options = length_.options();
    options.shares_core = kind == Sampling::kShared;
    if (!options.shares_core) options.priority = priority_;
    options.padding = padding_for(launches_);
    const std::vector<int> cores = allowed_cores();
    if (is_pinned_) options.core = cores[launches_ / 2 % cores.size()];
    const bool base_first = launches_++ % 2 == 0;
    Launch second = launch_of(open(), &BenchmarkPair::head, options);
    if (is_head_alone_) return {{}, launcher.alone(second)};

    Launch first = launch_of(open(), &BenchmarkPair::base, options);
    if (!base_first) std::swap(first, second);
    std::pair<Launched, Launched> both;
    if (options.shares_core) {
      both = launcher.together(first, second);
      length_.adapt(std::max(both.first.usage.cpu_seconds, both.second.usage.cpu_seconds));
    } else {
      both.first = launcher.alone(first);
      both.second = launcher.alone(second);
    }
    if (!is_pinned_ && all_ran(both.first) && all_ran(both.second)) {
      length_.shorten(std::max(both.first.results[0].runs[0].real_nanoseconds,
                               both.second.results[0].runs[0].real_nanoseconds));
    }
    if (!base_first) std::swap(both.first, both.second);
    return both;
  }

  void stop_sharing(Case& one) const {
    one.pair->shares_core = false;
    one.pair->samples.clear();
    one.rule = make_rule_(*one.pair);
    one.wants = Sampling::kAlone;
  }

  static void take(Case& one, Sampling kind, Result* base, Result& head) {
    BenchmarkPair& pair = *one.pair;
    if (head.outcome != Outcome::kRan) {
      give_up(pair, *pair.head, std::move(head));
      one.rule = nullptr;
    } else if (base == nullptr) {
      pair.head_samples.push_back({kind, {}, std::move(head.runs)});
    } else if (base->outcome == Outcome::kRan) {
      one.base_failures = 0;
      if (one.wants == kind)
        pair.samples.push_back({kind, std::move(base->runs), std::move(head.runs)});
    } else if (++one.base_failures > kBaseFailuresBorne) {
      give_up(pair, *pair.base, std::move(*base));
      one.rule = nullptr;
    }
  }

  void drop_settled() {
    for (Case& one : cases_) one.wants = one.rule ? one.rule() : std::nullopt;
    std::erase_if(cases_, [](const Case& one) { return !one.wants; });
  }

  RuleMaker make_rule_;
  bool is_head_alone_;
  bool is_pinned_;
  SampleLength length_;
  Priority priority_;
  std::vector<Case> cases_;
  std::size_t launches_ = 0;
};

// In turn, so that a noisy spell is spread over all of them, until each is settled or the budget is
// spent. Without a budget, one is made from what the first round took.
void take_turns(std::vector<Job> jobs, std::optional<double> budget, const Sampler& sampler) {
  const auto count_open = [&] {
    std::erase_if(jobs, [](const Job& job) { return job.open().empty(); });
    std::size_t open = 0;
    for (const Job& job : jobs) open += job.open().size();
    return open;
  };
  const std::size_t total = count_open();
  if (total > 0) sampler.progress.stage("timing " + counted(total, "benchmark"));
  const double start = sampler.launcher.seconds();
  const auto spent = [&] { return sampler.launcher.seconds() - start; };
  for (int round = 1; round <= kMostRounds && spent() <= budget.value_or(kNoBudget); ++round) {
    const std::size_t open = count_open();
    if (open == 0) return;
    for (Job& job : jobs) {
      if (spent() > budget.value_or(kNoBudget)) break;
      sampler.progress.update(fmt::format("timing, round {}, {} of {} decided: {}", round,
                                          total - open, total, job.open().front()->id().name));
      job.take_sample(sampler.launcher);
    }
    budget =
        budget.value_or(std::max({kLeastBudget, kBudgetPerBenchmark * static_cast<double>(total),
                                  kRoundsInBudget * spent()}));
  }
  for (const Job& job : jobs) {
    for (BenchmarkPair* pair : job.open()) pair->ran_out = true;
  }
}

std::vector<Job> jobs_for(BenchmarkPairs& pairs, const RuleMaker& make_rule, bool is_head_alone) {
  Batch able;
  for (BenchmarkPair& pair : pairs) {
    if (is_head_alone ? pair.head_ran() : pair.both_ran()) able.push_back(&pair);
  }
  std::vector<Job> jobs;
  for (const Batch& batch : batches_of(able)) jobs.emplace_back(batch, make_rule, is_head_alone);
  return jobs;
}

StoppingRule until_paired_settle(const BenchmarkPair& pair, const Sides& sides) {
  std::vector<PairedComparison> comparisons;
  for (const NoisyMetric& metric : noisy_metrics_of(pair, sides)) {
    if (needs_pairs(pair, metric, sides)) comparisons.emplace_back(pair, metric);
  }
  return [comparisons]() mutable -> std::optional<Sampling> {
    for (PairedComparison& comparison : comparisons) {
      if (const auto wanted = comparison.catch_up()) return wanted;
    }
    return std::nullopt;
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
    take_turns(jobs_for(pairs, stored, true), sides.budget_seconds(), *this);
  }
  std::map<std::pair<const Program*, const Program*>, bool> identical;
  for (BenchmarkPair& pair : pairs) {
    if (!pair.both_ran()) continue;
    const auto [known, is_new] =
        identical.try_emplace({pair.base->program.get(), pair.head->program.get()});
    if (is_new) known->second = launcher.are_identical(*pair.base->program, *pair.head->program);
    pair.is_identical = known->second;
  }
  const RuleMaker paired = [&](const BenchmarkPair& pair) {
    return until_paired_settle(pair, sides);
  };
  take_turns(jobs_for(pairs, paired, false), sides.budget_seconds(), *this);
  return pairs;
}

BenchmarkPairs Sampler::sample_for_storing(BenchmarkPairs pairs) const {
  const RuleMaker enough = [](const BenchmarkPair& pair) -> StoppingRule {
    return [&] {
      return pair.head_samples.size() < kLaunchesToStore ? std::optional(Sampling::kAlone)
                                                         : std::nullopt;
    };
  };
  take_turns(jobs_for(pairs, enough, true), kNoBudget, *this);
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
  take_turns(jobs_for(pairs, enough, false), kNoBudget, *this);
  return pairs;
}

}  // namespace flopgate
