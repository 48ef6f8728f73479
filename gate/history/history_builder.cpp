#include "history/history_builder.hpp"

#include "history/toolchain.hpp"

namespace flopgate {
namespace {

double flops_of(const RecordedBenchmark& benchmark) {
  for (const RecordedCount& recorded : benchmark.counts) {
    if (row_of(recorded.metric).kind == MetricKind::kExact) return recorded.count.to_double();
  }
  return 0;
}

// So many commits show that something is no accident.
constexpr std::size_t kCommitsToRecur = 3;

bool never_meet(const std::vector<bool>& one, const std::vector<bool>& other) {
  for (std::size_t i = 0; i < std::min(one.size(), other.size()); ++i) {
    if (one[i] && other[i]) return false;
  }
  return true;
}

// A counter may depend on the machine, so only one job's two figures compare.
void add_figures(const RecordedBenchmark& benchmark, std::size_t commit, std::size_t first,
                 HistorySeries& series) {
  for (const RecordedCount& count : benchmark.counts) {
    if (std::ranges::count(kMemoryMetrics, count.metric) == 0) continue;
    series.figures[std::string(name_of(count.metric))].push_back({commit, count.count.to_double()});
  }
  for (const auto& [name, value, base, has_moved, is_worse] : benchmark.counters) {
    const CountChange change{.commit = commit,
                             .first = first,
                             .metric = Metric::kCounter,
                             .counter = CounterMove{name, base.value_or(0), value, is_worse}};
    series.figures[change.name()].push_back({commit, value});
    const auto is_known = [&](const CountChange& old) {
      return old.commit >= first && old.name() == change.name();
    };
    if (has_moved && std::ranges::none_of(series.count_changes, is_known))
      series.count_changes.push_back(change);
  }
}

}  // namespace

void CountTrack::add(const RecordedCount& recorded, const Place& place,
                     std::vector<CountChange>& changes) {
  const auto& [metric, count, base, slack] = recorded;
  if (!latest_ && !base) first_ = {place.commit, place.machine, count};
  slack_ = slack;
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

void CountTrack::go_on_with(const CountTrack& later, Metric metric,
                            std::vector<CountChange>& changes) {
  if (later.first_ && row_of(metric).kind == MetricKind::kExact) {
    sight({metric, later.first_->count, {}, later.slack_}, later.first_->commit,
          later.first_->machine, changes);
  }
  *this = later;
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
  // A new compiler is as a new machine: times compare only within one.
  const std::string machine =
      record.machine + (record.toolchain.empty() ? "" : "; " + join(record.toolchain, ", "));
  name.insert(name.begin(), machine);
  Host& host = hosts_.try_emplace(name, Host{hosts_.size(), {}, record.toolchain}).first->second;
  host.commits.push_back(commit);
  const std::size_t kind = kinds_.try_emplace(machine, kinds_.size()).first->second;
  const std::size_t first = first_after(record.base, commit);

  for (const RecordedBenchmark& benchmark : record.benchmarks) {
    Track& track = track_of(benchmark);
    track.is_at.resize(history_.commits.size());
    track.is_at[commit] = true;
    for (const RecordedCount& count : benchmark.counts) {
      track.counts[count.metric].add(count, {commit, first, kind}, track.series.count_changes);
    }
    add_figures(benchmark, commit, first, track.series);
    if (benchmark.nanoseconds.value_or(0) <= 0) continue;
    track.series.points.push_back(
        {commit, host.index, *benchmark.nanoseconds, 0, flops_of(benchmark)});
    if (const std::optional<Estimate>& paired = benchmark.paired) {
      track.ratios.push_back(
          {first, commit, paired->ratio, *paired->interval, paired->finding == Finding::kWorse});
      track.ratio_hosts.push_back(host.index);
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
      renamed.mapped().series.former_names.push_back(benchmark.former_id->name);
      renamed.key() = benchmark.id;
      tracks_.insert(std::move(renamed));
    }
  }
  return tracks_[benchmark.id];
}

// A detail tells machines apart only if it recurs: a hosted runner has a new name in every job.
std::vector<std::size_t> HistoryBuilder::name_machines() {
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

void HistoryBuilder::join_tracks(Track& earlier, Track later) {
  HistorySeries& series = earlier.series;
  append(series.points, std::move(later.series.points));
  std::ranges::stable_sort(series.points, {}, &HistoryPoint::commit);
  append(series.former_names, std::move(later.series.former_names));
  for (auto& [name, points] : later.series.figures) {
    append(series.figures[name], std::move(points));
    std::ranges::stable_sort(series.figures[name], {}, &FigurePoint::commit);
  }
  append(earlier.ratios, std::move(later.ratios));
  append(earlier.ratio_hosts, std::move(later.ratio_hosts));
  for (const auto& [metric, counts] : later.counts) {
    earlier.counts[metric].go_on_with(counts, metric, series.count_changes);
  }
  append(series.count_changes, std::move(later.series.count_changes));
  for (std::size_t i = 0; i < later.is_at.size(); ++i) {
    if (later.is_at[i]) earlier.is_at[i] = true;
  }
}

// A name that left one executable for another is one benchmark, as in a check. Two that were ever
// at one commit are two.
void HistoryBuilder::follow_executables() {
  std::map<std::pair<std::string, int>, std::multimap<std::ptrdiff_t, BenchmarkId>> namesakes;
  for (const auto& [id, track] : tracks_) {
    namesakes[{id.name, id.occurrence}].emplace(
        std::ranges::find(track.is_at, true) - track.is_at.begin(), id);
  }
  for (const auto& [name, by_start] : namesakes) {
    std::vector<BenchmarkId> older;
    for (const auto& [start, id] : by_start) {
      Track& track = tracks_.at(id);
      std::vector<BenchmarkId> fitting;
      std::ranges::copy_if(older, std::back_inserter(fitting), [&](const BenchmarkId& old) {
        return never_meet(tracks_.at(old).is_at, track.is_at);
      });
      if (fitting.size() == 1) {
        Track whole = std::move(tracks_.extract(fitting[0]).mapped());
        join_tracks(whole, std::move(track));
        track = std::move(whole);
        std::erase(older, fitting[0]);
      }
      older.push_back(id);
    }
  }
}

// All are empty unless commits are built with several, such as gcc and clang.
Strings HistoryBuilder::families_of_hosts() const {
  Strings families(hosts_.size());
  std::map<std::size_t, std::set<std::string>> by_commit;
  for (const auto& [name, host] : hosts_) {
    if (host.toolchain.empty()) continue;
    const std::string& family = families[host.index] = family_of_toolchain(host.toolchain);
    for (const std::size_t commit : host.commits) by_commit[commit].insert(family);
  }
  const auto shared =
      std::ranges::count_if(by_commit, [](auto& one) { return one.second.size() > 1; });
  return static_cast<std::size_t>(shared) >= std::min(kCommitsToRecur, by_commit.size())
             ? families
             : Strings(hosts_.size());
}

void HistoryBuilder::note_toolchains(const Strings& families) {
  std::set<std::tuple<std::string, std::size_t, std::string>> uses;
  for (const auto& [name, host] : hosts_) {
    if (!host.toolchain.empty())
      uses.emplace(families[host.index], host.commits.front(), join(host.toolchain, ", "));
  }
  std::set<std::string> seen;
  std::map<std::string, std::string> latest;
  for (const auto& [family, commit, toolchain] : uses) {
    if (!seen.insert(toolchain).second) continue;
    const std::string before = std::exchange(latest[family], toolchain);
    if (before.empty()) continue;
    history_.notes.push_back(fmt::format(
        "on {}, by {:.10}, the toolchain went from {} to {}; no commit is blamed for that",
        format_day(history_.commits[commit].date), history_.commits[commit].id, before, toolchain));
  }
}

History HistoryBuilder::finish() {
  const std::vector<std::size_t> machines = name_machines();
  const Strings families = families_of_hosts();
  note_toolchains(families);
  follow_executables();
  for (; !tracks_.empty(); tracks_.erase(tracks_.begin())) {
    auto& [id, track] = *tracks_.begin();
    std::map<std::string, Track> parts;
    for (HistoryPoint point : std::exchange(track.series.points, {})) {
      std::vector<HistoryPoint>& points = parts[families[point.machine]].series.points;
      point.machine = machines[point.machine];
      points.push_back(point);
    }
    for (std::size_t i = 0; i < track.ratios.size(); ++i) {
      parts[families[track.ratio_hosts[i]]].ratios.push_back(track.ratios[i]);
    }
    std::ranges::stable_sort(track.series.count_changes, {}, &CountChange::commit);
    (parts.empty() ? parts[""] : parts.begin()->second).series.count_changes =
        track.series.count_changes;
    parts.begin()->second.series.figures = std::move(track.series.figures);
    for (auto& [family, part] : parts) {
      HistorySeries& series = history_.series.emplace_back(std::move(part.series));
      series.id = id;
      series.toolchain = family;
      series.former_names = track.series.former_names;
      series.points.shrink_to_fit();
      find_changes(series, part.ratios);
    }
  }
  return std::move(history_);
}

}  // namespace flopgate
