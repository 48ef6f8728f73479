#include "history/history_builder.hpp"

#include <cmath>

namespace flopgate {
namespace {

double flops_of(const RecordedBenchmark& benchmark) {
  for (const RecordedCount& recorded : benchmark.counts) {
    if (row_of(recorded.metric).kind == MetricKind::kExact) return recorded.count.to_double();
  }
  return 0;
}

// The median time from this step to the next.
double time_after(const std::vector<TimeStep>& steps, std::size_t step,
                  const std::vector<HistoryPoint>& points) {
  std::vector<double> times;
  const std::size_t commit = steps[step].commit;
  const std::size_t end = step + 1 < steps.size() ? steps[step + 1].commit : SIZE_MAX;
  for (auto point = std::ranges::lower_bound(points, commit, {}, &HistoryPoint::commit);
       point != points.end() && (point->commit < end || point->commit == commit); ++point) {
    times.push_back(point->adjusted);
  }
  return median(std::move(times));
}

void find_changes(HistorySeries& series, const std::vector<PairedRatio>& ratios) {
  std::vector<LogTime> times;
  times.reserve(series.points.size());
  for (const HistoryPoint& point : series.points) {
    times.push_back({point.commit, point.machine, std::log(point.nanoseconds)});
  }
  const auto [steps, levels] = find_time_steps(times, ratios);
  for (HistoryPoint& point : series.points) {
    point.adjusted = point.nanoseconds *
                     std::exp(levels.at(series.points.back().machine) - levels.at(point.machine));
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const TimeStep& step = steps[i];
    const double after = time_after(steps, i, series.points);
    series.changes.push_back({step.commit, step.first, step.last, after / std::exp(step.size),
                              after, 1 - step.chance, step.is_paired});
  }
}

}  // namespace

void CountTrack::add(const RecordedCount& recorded, const Place& place,
                     std::vector<CountChange>& changes) {
  const auto& [metric, count, base, slack] = recorded;
  // The compiler decides what is executed, so there only one job's two counts compare.
  if (row_of(metric).kind == MetricKind::kExact) {
    if (!base) sight(recorded, place.commit, place.machine, changes);
    if (base && place.first > 0) {
      sight({metric, *base, {}, slack}, place.first - 1, place.machine, changes);
    }
  }
  // The pair may reach back over a commit that was broken then, and has shown the change since.
  const bool is_known = last_change_ >= place.first && recorded.agrees_with(latest_->count);
  if (base && !is_known && !recorded.agrees_with(*base)) {
    report({place.commit, place.first, metric, *base, count}, changes);
  }
  latest_ = by_machine_[place.machine] = {place.commit, place.machine, recorded.count};
}

void CountTrack::sight(const RecordedCount& recorded, std::size_t commit, std::size_t machine,
                       std::vector<CountChange>& changes) {
  if (!latest_) return;
  if (recorded.agrees_with(latest_->count)) {
    machines_agree_ = machines_agree_ || machine != latest_->machine;
    return;
  }
  const auto own = by_machine_.find(machine);
  const Sighting* before = own == by_machine_.end() ? nullptr : &own->second;
  if (machines_agree_) before = &*latest_;
  if (before == nullptr || before->commit >= commit || recorded.agrees_with(before->count)) return;
  // Another machine has shown this change already.
  if (last_change_ > before->commit) return;
  report({commit, before->commit + 1, recorded.metric, before->count, recorded.count}, changes);
}

void CountTrack::report(const CountChange& change, std::vector<CountChange>& changes) {
  if (last_change_ >= change.commit) return;
  last_change_ = change.commit;
  changes.push_back(change);
}

HistoryBuilder::HistoryBuilder(std::vector<HistoryCommit> commits) : history_{std::move(commits)} {
  for (const HistoryCommit& commit : history_.commits) next_.emplace(commit.id, next_.size() + 1);
}

void HistoryBuilder::add(std::size_t commit, const Record& record) {
  HistoryCommit& own = history_.commits[commit];
  if (own.records++ == 0 || record.failure.empty()) own.failure = record.failure;
  if (record.benchmarks.empty()) return;

  Strings name = record.machine_details;
  name.insert(name.begin(), record.machine);
  Host& host = hosts_.try_emplace(name, Host{hosts_.size()}).first->second;
  host.commits.push_back(commit);
  const std::size_t kind = kinds_.try_emplace(record.machine, kinds_.size()).first->second;
  const std::size_t first = first_after(record.base, commit);

  for (const RecordedBenchmark& benchmark : record.benchmarks) {
    Track& track = track_of(benchmark);
    for (const RecordedCount& count : benchmark.counts) {
      track.counts[count.metric].add(count, {commit, first, kind}, track.series.count_changes);
    }
    if (benchmark.nanoseconds.value_or(0) <= 0) continue;
    track.series.points.push_back(
        {commit, host.index, *benchmark.nanoseconds, 0, flops_of(benchmark)});
    if (const std::optional<Estimate>& paired = benchmark.paired) {
      track.ratios.push_back(
          {first, commit, paired->ratio, *paired->interval, paired->finding == Finding::kWorse});
    }
  }
}

// A base may be before the range, or a rebase may have left it behind as it copied the notes. It is
// then taken for the last commit that was measured.
std::size_t HistoryBuilder::first_after(const std::string& base, std::size_t commit) {
  if (base.empty()) return commit;
  const auto [next, is_new] = next_.try_emplace(base, commit);
  const auto is_measured = [](const HistoryCommit& c) {
    return c.records > 0 && c.failure.empty();
  };
  while (is_new && next->second > 0 && !is_measured(history_.commits[next->second - 1])) {
    --next->second;
  }
  return std::min(next->second, commit);
}

HistoryBuilder::Track& HistoryBuilder::track_of(const RecordedBenchmark& benchmark) {
  if (benchmark.former_id && !tracks_.contains(benchmark.id)) {
    if (auto renamed = tracks_.extract(*benchmark.former_id)) {
      renamed.key() = benchmark.id;
      tracks_.insert(std::move(renamed));
    }
  }
  return tracks_[benchmark.id];
}

// A detail tells machines apart only if it recurs: a hosted runner has a new name in every job.
std::vector<std::size_t> HistoryBuilder::name_machines() {
  constexpr std::size_t kCommitsToRecur = 3;
  std::vector<Strings> hosts(hosts_.size());
  std::vector<std::string> names(hosts_.size());
  std::size_t most_parts = 0;
  for (const auto& [parts, host] : hosts_) {
    hosts[host.index] = parts;
    names[host.index] = parts.front();
    most_parts = std::max(most_parts, parts.size());
  }
  for (std::size_t part = 1; part < most_parts; ++part) {
    const auto longer = [&](std::size_t host) {
      return part < hosts[host].size() ? names[host] + ", " + hosts[host][part] : names[host];
    };
    std::map<std::string, std::set<std::size_t>> commits;
    for (const auto& [parts, host] : hosts_) {
      commits[longer(host.index)].insert(host.commits.begin(), host.commits.end());
    }
    for (std::size_t host = 0; host < names.size(); ++host) {
      if (commits.at(longer(host)).size() >= kCommitsToRecur) names[host] = longer(host);
    }
  }
  std::map<std::string, std::size_t> known;
  std::vector<std::size_t> machines;
  for (const std::string& name : names) {
    const auto [machine, is_new] = known.try_emplace(name, known.size());
    if (is_new) history_.machines.push_back(name);
    machines.push_back(machine->second);
  }
  return machines;
}

History HistoryBuilder::finish() {
  const std::vector<std::size_t> machines = name_machines();
  for (; !tracks_.empty(); tracks_.erase(tracks_.begin())) {
    auto& [id, track] = *tracks_.begin();
    HistorySeries& series = history_.series.emplace_back(std::move(track.series));
    series.id = id;
    for (HistoryPoint& point : series.points) point.machine = machines[point.machine];
    find_changes(series, track.ratios);
    std::ranges::stable_sort(series.count_changes, {}, &CountChange::commit);
  }
  return std::move(history_);
}

}  // namespace flopgate
