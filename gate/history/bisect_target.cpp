#include "history/bisect_target.hpp"

#include <cmath>

#include "history/commit_pair.hpp"

namespace flopgate {
namespace {

using Figures = std::vector<RecordedBenchmark>;

// A pair of commits runs only the head's calculator.
void add_base_claims(Figures& figures, const Scope& scope, const std::string& good) {
  std::optional<Figures> before;
  for (RecordedBenchmark& model : figures) {
    if (model.nanoseconds || model.counts.back().metric != Metric::kClaimedFlops) continue;
    if (!before) {
      Scope models = scope;
      models.suites = {kModelSuite};
      models.filters.clear();
      try {
        before = CommitPair(models, std::nullopt, good).figures();
      } catch (const NoMatch&) {
        return;
      }
    }
    const auto same = std::ranges::find(*before, model.id, &RecordedBenchmark::id);
    const auto* claim = same == before->end() ? nullptr : find_count(*same, Metric::kClaimedFlops);
    if (claim != nullptr) model.counts.back().base = claim->count;
  }
}

std::optional<Metric> changed_count(const RecordedBenchmark& benchmark) {
  for (const RecordedCount& recorded : benchmark.counts) {
    if (recorded.base && !recorded.agrees_with(*recorded.base)) return recorded.metric;
  }
  return std::nullopt;
}

bool has_changed_count(const RecordedBenchmark& benchmark) {
  return changed_count(benchmark).has_value();
}

double slowdown_of(const RecordedBenchmark& benchmark) {
  return benchmark.paired ? benchmark.paired->ratio : 0;
}

Figures measure_ends(const BisectOptions& options, Bisection& bisection) {
  std::optional<CommitPair> commits;
  try {
    commits.emplace(options.scope, bisection.good, bisection.bad);
  } catch (const BrokenCommit& error) {
    throw Error("--bad {} cannot be measured: {}", options.bad, error.what());
  }
  if (!commits->base_builds()) {
    throw Error("--good {0} does not build; to see why, run: flopgate check --base {0} --head {0}",
                shell_word(options.good));
  }
  bisection.notes = commits->failures();
  const auto has_found = [&] {
    return options.follows_flops && !options.only &&
           std::ranges::any_of(commits->figures(), has_changed_count);
  };
  if (options.follows_flops && !has_found()) commits->count_executed();
  if (options.follows_time && !has_found()) commits->time(options.tolerance);
  Figures figures = commits->figures();
  commits.reset();
  // A model's case is selected whole.
  const auto is_asked_for = [&](const RecordedBenchmark& benchmark) {
    const std::string& name = benchmark.id.name;
    return benchmark.nanoseconds || options.scope.has_name(name) ||
           options.scope.has_name(name.substr(0, name.rfind('/')));
  };
  std::erase_if(figures, std::not_fn(is_asked_for));
  if (options.follows_flops) add_base_claims(figures, options.scope, bisection.good);
  if (!options.only) return figures;
  for (RecordedBenchmark& benchmark : figures) {
    std::erase_if(benchmark.counts, [&](const auto& one) { return one.metric != options.only; });
    if (options.only != Metric::kTime) benchmark.paired.reset();
    if (options.only != Metric::kCounter) benchmark.counters.clear();
  }
  return figures;
}

void explain_no_target(const Figures& figures, const BisectOptions& options, Bisection& bisection) {
  const auto was_compared = [&](const RecordedBenchmark& benchmark) {
    const auto has_base = [](const RecordedCount& count) { return count.base.has_value(); };
    return benchmark.paired || !benchmark.counters.empty() ||
           (options.follows_flops && std::ranges::any_of(benchmark.counts, has_base));
  };
  if (std::ranges::none_of(figures, was_compared)) {
    throw Error("nothing was compared: no selected benchmark has {} at both commits",
                options.only.value_or(Metric::kTime) != Metric::kTime
                    ? fmt::format("a gated {}", name_of(*options.only))
                : options.follows_time ? "a time"
                                       : "a count of FLOPs");
  }
  const bool is_open = std::ranges::any_of(figures, [](const RecordedBenchmark& benchmark) {
    return benchmark.paired && benchmark.paired->finding == Finding::kUndecided;
  });
  bisection.result = is_open ? Bisection::Result::kUndecided : Bisection::Result::kNoChange;
  const RecordedBenchmark& nearest = *std::ranges::max_element(figures, {}, slowdown_of);
  bisection.overall = difference_in(nearest, bisection);
  if (bisection.overall) bisection.id = nearest.id;
}

}  // namespace

const RecordedCount* find_count(const RecordedBenchmark& benchmark, Metric metric) {
  const auto found = std::ranges::find(benchmark.counts, metric, &RecordedCount::metric);
  return found == benchmark.counts.end() ? nullptr : &*found;
}

const RecordedCounter* find_counter(const RecordedBenchmark& benchmark, const std::string& name) {
  const auto found = std::ranges::find(benchmark.counters, name, &RecordedCounter::name);
  return found == benchmark.counters.end() || !found->base ? nullptr : &*found;
}

std::optional<Difference> difference_in(const RecordedBenchmark& benchmark,
                                        const Bisection& bisection) {
  const Metric metric = bisection.metric;
  if (metric == Metric::kCounter) {
    const RecordedCounter* counter = find_counter(benchmark, bisection.counter);
    if (counter == nullptr) return std::nullopt;
    const double ratio = ratio_of(*counter->base, counter->value);
    return Difference{*counter->base, counter->value,
                      std::isfinite(ratio) ? std::optional(ratio) : std::nullopt};
  }
  if (metric == Metric::kTime) {
    if (!benchmark.paired) return std::nullopt;
    const double ratio = benchmark.paired->ratio;
    return Difference{*benchmark.nanoseconds / ratio, *benchmark.nanoseconds, ratio,
                      benchmark.paired->interval};
  }
  const RecordedCount* recorded = find_count(benchmark, metric);
  if (recorded == nullptr || !recorded->base) return std::nullopt;
  Difference difference{*recorded->base, recorded->count};
  const double ratio = ratio_of(recorded->base->to_double(), recorded->count.to_double());
  if (std::isfinite(ratio)) difference.ratio = ratio;
  return difference;
}

bool has_slowed(const RecordedBenchmark& benchmark) {
  const std::optional<Estimate>& paired = benchmark.paired;
  return paired && (paired->finding == Finding::kWorse ||
                    (paired->finding == Finding::kUndecided && paired->interval->low > 1));
}

std::optional<RecordedBenchmark> choose_target(const BisectOptions& options, Bisection& bisection) {
  const Figures figures = measure_ends(options, bisection);
  Figures moved;
  if (options.follows_flops) {
    std::ranges::copy_if(figures, std::back_inserter(moved), has_changed_count);
  }
  if (moved.empty()) {
    std::ranges::copy_if(figures, std::back_inserter(moved), has_slowed);
    std::ranges::stable_sort(moved, std::greater(), slowdown_of);
  } else {
    bisection.metric = changed_count(moved.front()).value();
  }
  if (moved.empty()) {
    const auto worse_counter = [](const RecordedBenchmark& benchmark) {
      const auto found = std::ranges::find(benchmark.counters, true, &RecordedCounter::is_worse);
      return found == benchmark.counters.end() ? std::nullopt : std::optional(found->name);
    };
    std::ranges::copy_if(figures, std::back_inserter(moved),
                         [&](const auto& one) { return worse_counter(one).has_value(); });
    if (!moved.empty()) {
      bisection.metric = Metric::kCounter;
      bisection.counter = worse_counter(moved.front()).value();
    }
  }
  if (moved.empty()) {
    explain_no_target(figures, options, bisection);
    return std::nullopt;
  }
  if (moved.size() > 1) {
    bisection.notes.push_back(
        fmt::format("{} changed too, such as {}; to follow one, narrow --filter",
                    counted(moved.size() - 1, "other"), moved[1].id.name));
  }
  bisection.id = moved.front().id;
  bisection.overall = difference_in(moved.front(), bisection);
  return moved.front();
}

}  // namespace flopgate
