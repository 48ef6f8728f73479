// A series' figures for people. None of them rests on one launch: a time that was measured alone
// may be far off, where a paired ratio is not.
#include <cmath>

#include "history/history_builder.hpp"

namespace flopgate {
namespace {

// The median of so many figures is steady.
constexpr std::size_t kEnoughPoints = 15;
constexpr std::size_t kFewestPoints = 5;

std::size_t first_point_at(const HistorySeries& series, std::size_t commit) {
  return static_cast<std::size_t>(
      std::ranges::lower_bound(series.points, commit, {}, &HistoryPoint::commit) -
      series.points.begin());
}

// For each point, what the moves up to it come to.
std::vector<double> factors_of(const HistorySeries& series, const std::vector<Move>& moves) {
  std::vector<double> factors;
  factors.reserve(series.points.size());
  double factor = 1;
  auto next = moves.begin();
  for (const HistoryPoint& point : series.points) {
    for (; next != moves.end() && next->commit <= point.commit; ++next) factor *= next->ratio;
    factors.push_back(factor);
  }
  return factors;
}

// The time at point `from`, by those until `to`, and by earlier ones where they are too few.
double level_at(const HistorySeries& series, const std::vector<double>& factors, std::size_t from,
                std::size_t to, std::size_t enough = kEnoughPoints) {
  std::vector<double> times;
  const std::size_t start = std::min(from, to - std::min(to, enough));
  for (std::size_t i = start; i < std::min(std::max(to, start + enough), factors.size()); ++i) {
    times.push_back(series.points[i].adjusted / factors[i] * factors[from]);
  }
  return median(std::move(times));
}

// The steps, and the smaller ratios that are proven to be no 1.
std::vector<Move> with_small_moves(const std::vector<Move>& steps,
                                   std::vector<PairedRatio> ratios) {
  std::map<std::size_t, double> by_commit;
  for (const Move& step : steps) by_commit.try_emplace(step.commit, 1).first->second *= step.ratio;
  std::ranges::sort(ratios, {}, [](const PairedRatio& r) { return std::pair(r.commit, r.ratio); });
  for (auto at = ratios.begin(); at != ratios.end();) {
    const auto end =
        std::ranges::upper_bound(at, ratios.end(), at->commit, {}, &PairedRatio::commit);
    const PairedRatio& middle = at[(end - at - 1) / 2];
    const auto inner = by_commit.lower_bound(middle.first);
    const bool is_known = inner != by_commit.end() && inner->first <= middle.commit;
    if (!is_known && (middle.interval.low > 1 || middle.interval.high < 1)) {
      by_commit[middle.commit] = middle.ratio;
    }
    at = end;
  }
  std::vector<Move> moves;
  moves.reserve(by_commit.size());
  for (const auto& [commit, ratio] : by_commit) moves.push_back({commit, ratio});
  return moves;
}

// The median of the five nearest figures on its own side of each change.
double smoothed_at(const HistorySeries& series, const std::vector<double>& factors,
                   std::size_t at) {
  constexpr std::size_t kWindow = 5;
  std::size_t from = at;
  std::size_t to = at + 1;
  for (std::size_t round = 1; round < kWindow; ++round) {
    if (to - from < kWindow && from > 0 && factors[from - 1] == factors[at]) --from;
    if (to - from < kWindow && to < factors.size() && factors[to] == factors[at]) ++to;
  }
  std::vector<double> times;
  for (std::size_t i = from; i < to; ++i) times.push_back(series.points[i].adjusted);
  return median(std::move(times));
}

}  // namespace

void find_changes(HistorySeries& series, const std::vector<PairedRatio>& ratios) {
  std::vector<HistoryPoint>& points = series.points;
  if (points.empty()) return;
  std::vector<LogTime> times;
  times.reserve(points.size());
  for (const HistoryPoint& point : points) {
    times.push_back({point.commit, point.machine, std::log(point.nanoseconds)});
  }
  const TimeSteps found = find_time_steps(times, ratios);
  const std::vector<TimeStep>& steps = found.steps;
  const ByMachine& levels = found.levels;
  series.is_restless = found.is_restless;
  series.is_paired = !ratios.empty();
  for (HistoryPoint& point : points) {
    point.adjusted =
        point.nanoseconds * std::exp(levels.at(points.back().machine) - levels.at(point.machine));
  }

  for (const TimeStep& step : steps) series.moves.push_back({step.commit, std::exp(step.size)});
  const std::vector<double> factors = factors_of(series, series.moves);
  const auto start_of = [&](std::size_t step) {
    return step < steps.size() ? first_point_at(series, steps[step].commit) : points.size();
  };
  if (start_of(0) > 0)
    series.levels.push_back({points[0].commit, level_at(series, factors, 0, start_of(0))});
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const TimeStep& step = steps[i];
    const double after = level_at(series, factors, start_of(i), start_of(i + 1));
    series.levels.push_back({step.commit, after});
    series.changes.push_back({step.commit, step.first, step.last, after / std::exp(step.size),
                              after, 1 - step.chance, step.is_paired});
  }
  series.moves = with_small_moves(series.moves, ratios);
  // Without pairs, a short series may hold a step that it cannot yet prove.
  const std::size_t enough = series.is_paired
                                 ? kEnoughPoints
                                 : std::clamp(points.size() / 2, kFewestPoints, kEnoughPoints);
  series.latest =
      level_at(series, factors_of(series, series.moves), points.size() - 1, points.size(), enough);
}

std::vector<double> trend_of(const HistorySeries& series) {
  const std::vector<double> factors = factors_of(series, series.moves);
  std::vector<double> trend;
  for (std::size_t i = 0; i < factors.size(); ++i) {
    if (i > 0 && series.points[i].commit == series.points[i - 1].commit) continue;
    trend.push_back(series.is_paired ? series.latest * factors[i] / factors.back()
                                     : smoothed_at(series, factors, i));
  }
  return trend;
}

}  // namespace flopgate
