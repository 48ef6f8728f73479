// Which changes to list, gathered by commit and ranked.
#include <chrono>
#include <cmath>
#include <numbers>
#include <set>

#include "history/history.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

// A change that is reversed within so many commits was soon undone.
constexpr std::size_t kSoon = 30;

// `is_back` says whether the changes from one to another come to nothing.
template <typename Change, typename IsBack>
void mark_undone(std::vector<Change>& changes, IsBack is_back) {
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (changes[i].fate.undoes) continue;
    for (std::size_t j = i + 1; j < changes.size(); ++j) {
      if (changes[j].commit > changes[i].commit + kSoon) break;
      if (changes[j].fate.undoes || !is_back(changes[i], changes[j])) continue;
      changes[i].fate.undone_at = changes[j].commit;
      changes[j].fate.undoes = changes[i].commit;
      break;
    }
  }
}

void mark_undone(HistorySeries& series) {
  constexpr double kShareLeft = 0.25;
  mark_undone(series.changes, [](const ChangePoint& first, const ChangePoint& last) {
    return std::abs(std::log(first.ratio() * last.ratio())) <=
           kShareLeft * std::abs(std::log(first.ratio()));
  });
  mark_undone(series.count_changes, [](const CountChange& first, const CountChange& last) {
    if (first.counter && first.name() == last.name()) {
      return std::abs(last.counter->after - first.counter->before) <=
             kShareLeft * std::abs(first.counter->after - first.counter->before);
    }
    return first.name() == last.name() && first.before == last.after && first.after == last.before;
  });
}

std::vector<ListedChange> all_changes(const History& history) {
  std::vector<ListedChange> all;
  for (std::size_t place = 0; place < history.series.size(); ++place) {
    const HistorySeries& series = history.series[place];
    for (std::size_t i = 0; i < series.count_changes.size(); ++i) {
      const CountChange& change = series.count_changes[i];
      all.push_back(
          {place, i, change.metric, change.commit, change.first, change.commit, change.ratio()});
    }
    for (std::size_t i = 0; i < series.changes.size(); ++i) {
      const ChangePoint& change = series.changes[i];
      all.push_back(
          {place, i, Metric::kTime, change.commit, change.first, change.last, change.ratio()});
    }
  }
  return all;
}

template <typename AnyHistory>
auto& fate_in(AnyHistory& history, const ListedChange& change) {
  auto& series = history.series[change.series];
  return change.metric == Metric::kTime ? series.changes[change.index].fate
                                        : series.count_changes[change.index].fate;
}

bool is_asked_for(const ListedChange& change, const History& history, const HistoryFilter& filter) {
  const std::int64_t date = history.commits[change.commit].date;
  const Direction direction = row_of(change.metric).direction;
  bool is_worse = direction == Direction::kHigher ? change.ratio < 1 : change.ratio > 1;
  if (change.metric == Metric::kCounter)
    is_worse = history.series[change.series].count_changes[change.index].counter->is_worse;
  return std::abs(change.ratio - 1) >= filter.least_size * (1 - 1e-9) &&
         (is_worse || !filter.worse_only) && date >= filter.since.value_or(date) &&
         date <= filter.until.value_or(date);
}

// A noisy benchmark may place a step a few commits from where the others do. Each change goes to
// the commit in its range that the most changes point to.
std::map<std::size_t, std::vector<ListedChange>> by_commit(const std::vector<ListedChange>& changes,
                                                           std::size_t commits) {
  std::vector<double> votes(commits);
  for (const ListedChange& change : changes) {
    const double share = 1 / static_cast<double>(change.last - change.first + 1);
    votes[change.commit] += share;
    for (std::size_t commit = change.first; commit <= change.last; ++commit) votes[commit] += share;
  }
  std::vector<bool> is_named(commits);
  for (const ListedChange& change : changes) is_named[change.commit] = true;
  std::map<std::size_t, std::vector<ListedChange>> groups;
  for (const ListedChange& change : changes) {
    std::size_t best = change.commit;
    for (std::size_t commit = change.first; commit <= change.last; ++commit) {
      if (is_named[commit] && votes[commit] > votes[best]) best = commit;
    }
    groups[best].push_back(change);
  }
  return groups;
}

double size_of(const ListedChange& change) {
  return std::abs(std::log(std::max(change.ratio, 0.0)));
}

// No one benchmark outweighs many, and no change of a count is slight.
double weight_of(const ListedChange& change) {
  constexpr double kLeastOfACount = 0.1;
  return std::clamp(size_of(change), change.metric == Metric::kTime ? 0 : kLeastOfACount,
                    std::numbers::ln2);
}

CommitFinding finding_of(const History& history, std::size_t commit,
                         std::vector<ListedChange> changes) {
  std::ranges::stable_sort(changes, std::greater(),
                           [](const ListedChange& change) { return size_of(change); });
  CommitFinding finding{commit, 0, SIZE_MAX, std::move(changes)};
  double undone = 0;
  for (const ListedChange& change : finding.changes) {
    finding.first = std::max(finding.first, change.first);
    finding.last = std::min(finding.last, change.last);
    (fate_of(history, change).undone_at ? undone : finding.weight) += weight_of(change);
  }
  finding.is_undone = finding.weight == 0;
  if (finding.is_undone) finding.weight = undone;
  return finding;
}

// What undoes a change is listed with it.
void mark_listed(History& history, const std::vector<ListedChange>& all) {
  std::set<std::tuple<std::size_t, Metric, std::size_t>> listed;
  for (const CommitFinding& finding : history.findings) {
    for (const ListedChange& change : finding.changes) {
      listed.emplace(change.series, change.metric, change.commit);
    }
  }
  for (const ListedChange& change : all) {
    ChangeFate& fate = fate_in(history, change);
    fate.is_listed =
        listed.contains({change.series, change.metric, fate.undoes.value_or(change.commit)});
  }
}

}  // namespace

const ChangeFate& fate_of(const History& history, const ListedChange& change) {
  return fate_in(history, change);
}

void list_findings(History& history, const HistoryFilter& filter) {
  for (HistorySeries& series : history.series) mark_undone(series);
  const std::vector<ListedChange> all = all_changes(history);
  std::vector<ListedChange> wanted = all;
  std::erase_if(wanted, [&](const ListedChange& change) {
    return fate_of(history, change).undoes || !is_asked_for(change, history, filter);
  });
  std::vector<CommitFinding>& findings = history.findings;
  for (auto& [commit, changes] : by_commit(wanted, history.commits.size())) {
    findings.push_back(finding_of(history, commit, std::move(changes)));
  }
  std::ranges::sort(findings, std::greater(), [](const CommitFinding& finding) {
    return std::tuple(!finding.is_undone, finding.weight, finding.commit);
  });
  findings.resize(std::min(findings.size(), filter.top.value_or(SIZE_MAX)));
  mark_listed(history, all);
  history.unlisted =
      static_cast<std::size_t>(std::ranges::count_if(all, [&](const ListedChange& change) {
        return !fate_of(history, change).is_listed && !fate_of(history, change).undoes;
      }));
}

std::int64_t parse_day(std::string_view text) {
  const Strings parts = split(replace_all(trim(text), "/", "-"), '-');
  if (parts.size() == 3 && std::ranges::all_of(parts, all_digits) && parts[0].size() == 4 &&
      parts[1].size() <= 2 && parts[2].size() <= 2) {
    const std::chrono::year_month_day day =
        std::chrono::year(std::stoi(parts[0])) / std::stoi(parts[1]) / std::stoi(parts[2]);
    if (day.ok()) return std::chrono::sys_days(day).time_since_epoch().count() * kSecondsPerDay;
  }
  throw Error("'{}' is no day; write it with the year first, as in 2025-03-31", text);
}

std::string format_day(std::int64_t date) {
  const std::chrono::year_month_day day(
      std::chrono::sys_days(std::chrono::days(date / kSecondsPerDay)));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

}  // namespace flopgate
