#include <algorithm>

#include "history/bisect.hpp"
#include "history/commit_pair.hpp"

namespace flopgate {
namespace {

using Figures = std::vector<RecordedBenchmark>;

// A commits runs only the head's calculator.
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
    return options.follows_flops && std::ranges::any_of(commits->figures(), has_changed_count);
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
  return figures;
}

void explain_no_target(const Figures& figures, const BisectOptions& options, Bisection& bisection) {
  const auto was_compared = [&](const RecordedBenchmark& benchmark) {
    const auto has_base = [](const RecordedCount& count) { return count.base.has_value(); };
    return benchmark.paired ||
           (options.follows_flops && std::ranges::any_of(benchmark.counts, has_base));
  };
  if (std::ranges::none_of(figures, was_compared)) {
    throw Error("nothing was compared: no selected benchmark has {} at both commits",
                options.follows_time ? "a time" : "a count of FLOPs");
  }
  const bool is_open = std::ranges::any_of(figures, [](const RecordedBenchmark& benchmark) {
    return benchmark.paired && benchmark.paired->finding == Finding::kUndecided;
  });
  bisection.result = is_open ? Bisection::Result::kUndecided : Bisection::Result::kNoChange;
  const RecordedBenchmark& nearest = *std::ranges::max_element(figures, {}, slowdown_of);
  bisection.overall = difference_in(nearest, Metric::kTime);
  if (bisection.overall) bisection.id = nearest.id;
}

}  // namespace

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
    explain_no_target(figures, options, bisection);
    return std::nullopt;
  }
  if (moved.size() > 1) {
    bisection.notes.push_back(
        fmt::format("{} changed too, such as {}; to follow one, narrow --filter",
                    counted(moved.size() - 1, "other"), moved[1].id.name));
  }
  bisection.id = moved.front().id;
  bisection.overall = difference_in(moved.front(), bisection.metric);
  return moved.front();
}

}  // namespace flopgate
