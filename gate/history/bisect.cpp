#include "history/bisect.hpp"

#include <cmath>

#include "history/bisect_target.hpp"
#include "history/commit_pair.hpp"
#include "history/permissions.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Shares of the whole slowdown, on the scale of logarithms.
constexpr double kShareOfNoise = 0.1;

// What makes a commit bad, beside an earlier one.
struct Standard {
  double share;
  bool needs_proof;
};

// A step may lean on an open case, as the confirmation will catch it out.
constexpr Standard kBadCommit{0.5, false};
constexpr Standard kCulprit{0.3, true};

HistoryCommit shown(const LoggedCommit& commit) {
  return {commit.id, commit.subject, commit.date};
}

// Follows one figure of one benchmark along a line of commits, whose ends are good and bad.
class Search {
 public:
  Search(const Scope& scope, const RecordedBenchmark& target, std::vector<LoggedCommit> line,
         Bisection& bisection, Progress& progress)
      : scope_(scope),
        target_(target),
        line_(std::move(line)),
        bisection_(bisection),
        progress_(progress) {
    scope_.filters = {glob_escape(target.id.name)};
    if (target.former_id) scope_.filters.clear();  // no one name is at every commit
  }

  // How the ends differ, if they do by more than `tolerance`.
  std::optional<RecordedBenchmark> difference_of_ends(double tolerance) {
    try {
      RecordedBenchmark found = measure(0, line_.size() - 1, tolerance);
      const RecordedCount* count = find_count(found, bisection_.metric);
      const bool differs =
          is_time() ? has_slowed(found)
                    : count != nullptr && count->base && !count->agrees_with(*count->base);
      if (differs) return found;
    } catch (const BrokenCommit&) {
      return std::nullopt;
    } catch (const NoMatch&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  // Sets the result, the suspects and the confirmation.
  void run() {
    Boundary boundary = find_boundary(line_.size(), [&](std::size_t place) { return test(place); });
    progress_.stage("confirming " + line_[boundary.bad].id.substr(0, kShortId));
    const BisectionStep again = compare(boundary.good, boundary.bad, kCulprit);
    bisection_.confirmation.reset();
    if (again.mark == Mark::kBad) {
      bisection_.confirmation = again.difference;
    } else {
      boundary = widened(boundary);
    }
    bisection_.suspects.clear();
    std::transform(&line_[boundary.good] + 1, &line_[boundary.bad] + 1,
                   std::back_inserter(bisection_.suspects), shown);
    const bool is_found = again.mark == Mark::kBad && bisection_.suspects.size() == 1;
    bisection_.result = is_found ? Bisection::Result::kFound : Bisection::Result::kRange;
  }

 private:
  bool is_time() const { return bisection_.metric == Metric::kTime; }
  double part_of_slowdown(double share) const { return std::pow(target_.paired->ratio, share); }

  Mark test(std::size_t place) {
    progress_.stage(fmt::format("step {}: {}", bisection_.steps.size() + 1,
                                line_[place].id.substr(0, kShortId)));
    const BisectionStep& step = bisection_.steps.emplace_back(compare(0, place, kBadCommit));
    if (step.difference.ratio) ratios_[place] = *step.difference.ratio;
    return step.mark;
  }

  RecordedBenchmark measure(std::size_t base, std::size_t head, double tolerance) {
    const std::vector<BenchmarkId> ids = {target_.id, target_.former_id.value_or(target_.id)};
    CommitPair commits(scope_, line_[base].id, line_[head].id);
    commits.keep_only(ids);
    if (is_time()) commits.time(tolerance);
    if (bisection_.metric == Metric::kCounter) commits.time();
    if (row_of(bisection_.metric).kind == MetricKind::kObserved) commits.count_executed();
    for (RecordedBenchmark& benchmark : commits.figures()) {
      if (benchmark.nanoseconds || benchmark.id == target_.id) return std::move(benchmark);
    }
    const Strings failures = commits.failures();
    throw BrokenCommit(failures.empty() ? "it does not run the benchmark" : failures.front());
  }

  BisectionStep compare(std::size_t base, std::size_t head, const Standard& standard) {
    BisectionStep step{shown(line_[head]), Mark::kSkipped};
    try {
      RecordedBenchmark found =
          measure(base, head, is_time() ? part_of_slowdown(standard.share) - 1 : 0);
      for (RecordedCount& recorded : found.counts) {
        const RecordedCount* at_ends = find_count(target_, recorded.metric);
        if (!recorded.base && at_ends != nullptr) recorded.base = at_ends->base;
      }
      const std::optional<Difference> difference = difference_in(found, bisection_);
      if (!difference) throw BrokenCommit("it has no figure to compare");
      step.difference = *difference;
      step.mark = is_bad(found, standard) ? Mark::kBad : Mark::kGood;
    } catch (const BrokenCommit& error) {
      step.commit.failure = error.summary();
    } catch (const NoMatch&) {
      step.commit.failure = "it does not have the benchmark";
    }
    return step;
  }

  bool is_bad(const RecordedBenchmark& found, const Standard& standard) const {
    if (is_time()) {
      return found.paired->ratio > part_of_slowdown(standard.share) &&
             (!standard.needs_proof || has_slowed(found));
    }
    if (bisection_.metric == Metric::kCounter) {
      const RecordedCounter& here = *find_counter(found, bisection_.counter);
      const RecordedCounter& whole = *find_counter(target_, bisection_.counter);
      return (here.value - *here.base) / (whole.value - *whole.base) > standard.share;
    }
    const RecordedCount& recorded = *find_count(found, bisection_.metric);
    return !recorded.agrees_with(*recorded.base);
  }

  // From the last commit that was still as quick as the good one, to the first as slow as the bad.
  Boundary widened(const Boundary& unconfirmed) const {
    Boundary wide{0, line_.size() - 1};
    if (!is_time()) return wide;
    for (const auto& [place, ratio] : ratios_) {
      if (place < unconfirmed.good && ratio < part_of_slowdown(kShareOfNoise)) wide.good = place;
      if (place > unconfirmed.bad && ratio > part_of_slowdown(1 - kShareOfNoise)) {
        wide.bad = std::min(wide.bad, place);
      }
    }
    return wide;
  }

  Scope scope_;
  const RecordedBenchmark& target_;
  std::vector<LoggedCommit> line_;
  Bisection& bisection_;
  Progress& progress_;
  std::map<std::size_t, double> ratios_;  ///< To the good commit, by place.
};

// The commits that a merge brought in, from where they forked; empty for any other commit.
std::vector<LoggedCommit> merged_line(const Git& git, const std::string& commit) {
  const Commits commits(git.folder);
  const Strings parents = commits.parents(commit);
  const auto fork = parents.size() == 2 ? commits.merge_base(parents[0], parents[1]) : std::nullopt;
  return fork ? path_between(git, *fork, parents[1]) : std::vector<LoggedCommit>();
}

// A merge stays the culprit unless one of its commits is confirmed: the two sides may have clashed.
void look_into_merges(const Git& git, const Scope& scope, const RecordedBenchmark& target,
                      Bisection& bisection, Progress& progress) {
  while (bisection.result == Bisection::Result::kFound) {
    const std::string merge = bisection.suspects.front().id;
    std::vector<LoggedCommit> line = merged_line(git, merge);
    // Only then did the search come to the merge from its first parent.
    if (line.empty() ||
        git.answer({"merge-base", "--is-ancestor", bisection.good, merge + "^1"}) != "") {
      return;
    }
    Bisection inner = bisection;
    Search(scope, target, std::move(line), inner, progress).run();
    if (inner.result != Bisection::Result::kFound) {
      bisection.notes.push_back(
          fmt::format("{:.10} is a merge, and no one commit of its branch was confirmed", merge));
      return;
    }
    bisection = std::move(inner);
    bisection.notes.push_back(
        fmt::format("{:.10} was merged by {}", bisection.suspects.front().id, merge));
  }
}

// Finds a culprit, and goes on before and after it for as long as some of the change is left.
class Hunt {
 public:
  Hunt(const Git& git, const BisectOptions& options, std::vector<LoggedCommit> line,
       Bisection& bisection, Progress& progress)
      : git_(git),
        options_(options),
        line_(std::move(line)),
        bisection_(bisection),
        progress_(progress) {}

  void run(const RecordedBenchmark& target) {
    constexpr std::size_t kMostCulprits = 5;
    search(target, {0, line_.size() - 1});
    if (found_.empty()) return;
    while (!parts_.empty() && found_.size() < kMostCulprits && is_any_left()) {
      const Boundary part = parts_.back();
      parts_.pop_back();
      progress_.stage("looking for another cause");
      const auto rest = Search(options_.scope, target, stretch(part), bisection_, progress_)
                            .difference_of_ends(tolerance_for_rest());
      if (rest) search(*rest, part);
    }
    conclude(target);
  }

 private:
  std::vector<LoggedCommit> stretch(const Boundary& part) const {
    return {&line_[part.good], &line_[part.bad] + 1};
  }

  void search(const RecordedBenchmark& target, const Boundary& part) {
    Search(options_.scope, target, stretch(part), bisection_, progress_).run();
    if (bisection_.result != Bisection::Result::kFound) {
      if (found_.empty()) return;
      bisection_.notes.push_back(fmt::format("more of it lies within {:.10}^..{:.10}",
                                             bisection_.suspects.front().id,
                                             bisection_.suspects.back().id));
      return;
    }
    const auto place = static_cast<std::size_t>(
        std::ranges::find(line_, bisection_.suspects.front().id, &LoggedCommit::id) -
        line_.begin());
    look_into_merges(git_, options_.scope, target, bisection_, progress_);
    found_[place] = {bisection_.suspects.front(), *bisection_.confirmation};
    if (place < part.bad) parts_.push_back({place, part.bad});
    if (place - 1 > part.good) parts_.push_back({part.good, place - 1});
  }

  // The slowdown that the culprits so far do not explain.
  double rest() const {
    double ratio = bisection_.overall->ratio.value_or(1);
    for (const auto& [place, culprit] : found_) ratio /= culprit.difference.ratio.value_or(1);
    return ratio;
  }

  bool is_any_left() const {
    if (bisection_.metric == Metric::kTime) return rest() > 1 + kLeastRest;
    return row_of(bisection_.metric).kind == MetricKind::kExact &&
           (found_.rbegin()->second.difference.after != bisection_.overall->after ||
            found_.begin()->second.difference.before != bisection_.overall->before);
  }

  // The rest may lie half before the culprit and half after it.
  double tolerance_for_rest() const { return std::max(std::cbrt(rest()) - 1, kLeastRest); }

  void conclude(const RecordedBenchmark& target) {
    Strings ids;
    for (const LoggedCommit& commit : line_) ids.push_back(commit.id);
    std::vector<Permissions::Suspects> places;
    for (const auto& [place, culprit] : found_) {
      if (bisection_.metric == Metric::kTime) places.push_back({place, place});
    }
    const Permissions permissions(git_, ids, places);
    for (auto at = found_.begin(); at != found_.end(); ++at) {
      at->second.accepted = permissions.reason_for(
          {target.id.name, target.former_id.value_or(target.id).name}, {at->first, at->first},
          std::next(at) == found_.end() ? SIZE_MAX : std::next(at)->first);
      bisection_.culprits.push_back(at->second);
    }
    // Of those that nobody accepted, a count's first or a time's largest.
    const Culprit& main =
        *std::ranges::max_element(bisection_.culprits, {}, [&](const Culprit& one) {
          return std::pair(one.accepted.empty(),
                           bisection_.metric == Metric::kTime ? *one.difference.ratio : 0);
        });
    bisection_.result = Bisection::Result::kFound;
    bisection_.suspects = {main.commit};
    bisection_.confirmation = main.difference;
    if (!is_any_left()) return;
    bisection_.notes.push_back(bisection_.metric == Metric::kTime
                                   ? "other commits account for the remaining " +
                                         format_change(rest())
                                   : "another commit changed the count too");
  }

  static constexpr double kLeastRest = 0.02;

  const Git& git_;
  const BisectOptions& options_;
  std::vector<LoggedCommit> line_;
  Bisection& bisection_;
  Progress& progress_;
  std::map<std::size_t, Culprit> found_;  ///< By the place of the commit, or of its merge.
  std::vector<Boundary> parts_;           ///< Still to look at.
};

}  // namespace

Boundary find_boundary(std::size_t count, const std::function<Mark(std::size_t)>& test) {
  std::set<std::size_t> tested = {0, count - 1};  // the boundary, and those skipped within it
  while (true) {
    // Broken commits come in runs, so the middle of the widest gap is the likeliest to build.
    Boundary widest{0, 0};
    for (auto low = tested.begin(), high = std::next(low); high != tested.end(); low = high++) {
      if (*high - *low > widest.bad - widest.good) widest = {*low, *high};
    }
    if (widest.bad - widest.good < 2) return {*tested.begin(), *tested.rbegin()};
    const auto middle = tested.insert((widest.good + widest.bad) / 2).first;
    const Mark mark = test(*middle);
    if (mark == Mark::kGood) tested.erase(tested.begin(), middle);
    if (mark == Mark::kBad) tested.erase(std::next(middle), tested.end());
  }
}

void run_bisect(const BisectOptions& options, Bisection& bisection) {
  const Supervision supervision;
  const Git git{find_repository(fs::current_path())};
  BisectOptions spared = options;
  spared.scope = with_spare_config(options.scope, git.folder);
  bisection.good = require_commit(git, options.good);
  bisection.bad = require_commit(git, options.bad);
  if (bisection.good == bisection.bad) throw Error("--good and --bad are the same commit");
  std::vector<LoggedCommit> line = path_between(git, bisection.good, bisection.bad);
  if (line.empty()) {
    throw Error(
        "--good {} is no ancestor of --bad {} in this clone; swap them, start from their merge "
        "base, or fetch the history between them",
        options.good, options.bad);
  }
  Progress progress;
  const std::optional<RecordedBenchmark> target = choose_target(spared, bisection);
  if (!target) return;
  Hunt(git, spared, std::move(line), bisection, progress).run(*target);
}

}  // namespace flopgate
