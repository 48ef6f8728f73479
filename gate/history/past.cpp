#include "history/past.hpp"

#include "evidence/comparison.hpp"
#include "history/history_builder.hpp"
#include "history/permissions.hpp"

namespace flopgate {
namespace {

// Up to a check's base.
constexpr std::size_t kTrendCommits = 30;

// From the oldest commit with a note to the newest.
std::vector<HistoryCommit> recorded_stretch(std::vector<LoggedCommit> line, const Notes& notes) {
  while (!line.empty() && !notes.has(line.back().id)) line.pop_back();
  std::vector<HistoryCommit> commits;
  for (LoggedCommit& commit : line) {
    if (commits.empty() && !notes.has(commit.id)) continue;
    commits.push_back({std::move(commit.id), std::move(commit.subject), commit.date});
  }
  return commits;
}

// `kin` holds the other names of wanted benchmarks. Where one shows only after its first records
// were dropped, all is read again.
History read_history(const Notes& notes, const std::vector<HistoryCommit>& commits,
                     const std::function<bool(const BenchmarkId&)>& is_wanted,
                     std::set<BenchmarkId> kin = {}) {
  const auto is_kept = [&](const BenchmarkId& id) { return is_wanted(id) || kin.contains(id); };
  const std::size_t known = kin.size();
  Strings ids;
  for (const HistoryCommit& commit : commits) ids.push_back(commit.id);
  HistoryBuilder builder(commits);
  Strings remarks;
  notes.read(ids, [&](std::size_t place, std::optional<std::string_view> text) {
    Note note = parse_note(text.value_or(""));
    if (!text) note.damage = fmt::format("it is missing, or over {} MiB", kLargestNote >> 20);
    if (text && note.records.empty() && note.damage.empty()) note.damage = "it is empty";
    if (note.is_newer) {
      remarks.push_back(fmt::format(
          "the note on {} is of a newer format, and was skipped; upgrade flopgate", ids[place]));
    } else if (!note.damage.empty()) {
      remarks.push_back(fmt::format("the note on {} is damaged, and {} skipped: {}", ids[place],
                                    note.records.empty() ? "was" : "was partly", note.damage));
    }
    for (Record& record : note.records) {
      std::erase_if(record.benchmarks, [&](const RecordedBenchmark& benchmark) {
        const std::optional<BenchmarkId>& former = benchmark.former_id;
        if (former && is_kept(benchmark.id) && !is_kept(*former)) kin.insert(*former);
        return !is_kept(benchmark.id) && !(former && is_kept(*former));
      });
      builder.add(place, record);
    }
  });
  if (kin.size() > known) return read_history(notes, commits, is_wanted, std::move(kin));
  History history = builder.finish();
  append(history.notes, std::move(remarks));
  return history;
}

std::string commit_url_for(const Git& git) {
  const std::optional<Event> event = event_about(git.folder);
  return commit_url_of(event ? event->server_url + "/" + event->repository
                             : git.answer({"config", "remote.origin.url"}).value_or(""));
}

void add_reasons(const Git& git, History& history) {
  Strings line;
  for (const HistoryCommit& commit : history.commits) line.push_back(commit.id);
  std::vector<Permissions::Suspects> slowdowns;
  for (const HistorySeries& series : history.series) {
    for (const ChangePoint& change : series.changes) {
      if (change.ratio() > 1) slowdowns.push_back({change.first, change.last});
    }
  }
  const Permissions permissions(git, line, slowdowns);
  for (HistorySeries& series : history.series) {
    Strings names = series.former_names;
    names.push_back(series.id.name);
    std::size_t next = SIZE_MAX;
    for (std::size_t i = series.changes.size(); i > 0; --i) {
      ChangePoint& change = series.changes[i - 1];
      if (change.ratio() <= 1) continue;
      change.fate.accepted = permissions.reason_for(names, {change.first, change.last}, next);
      next = change.commit;
    }
  }
}

void note_restless(History& history) {
  Strings names;
  for (const HistorySeries& series : history.series) {
    if (series.is_restless) names.push_back(series.id.name);
  }
  if (names.empty()) return;
  history.notes.push_back(fmt::format(
      "for {}, such as {}, the time also wanders or flips between levels; the charts show that, "
      "and no commit is blamed for it",
      counted(names.size(), "benchmark"), names.front()));
}

// By the head's ids. Where toolchains have a series each, the one that was recorded last.
std::map<BenchmarkId, const HistorySeries*> series_of(const History& history,
                                                      const BenchmarkPairs& pairs) {
  std::map<BenchmarkId, const HistorySeries*> by_id;
  for (const HistorySeries& series : history.series) {
    if (series.points.empty()) continue;
    const HistorySeries*& known = by_id[series.id];
    if (known == nullptr || known->points.back().commit < series.points.back().commit)
      known = &series;
  }
  for (const BenchmarkPair& pair : pairs) {
    if (pair.base && by_id.contains(pair.base->id))
      by_id.emplace(pair.id(), by_id.at(pair.base->id));
  }
  return by_id;
}

// The largest slowdowns that nobody accepted.
std::vector<CommitShare> shares_in(const HistorySeries& series, const History& history) {
  constexpr std::size_t kMostCommits = 5;
  std::vector<CommitShare> commits;
  for (const Move& move : series.moves) {
    const auto change = std::ranges::find(series.changes, move.commit, &ChangePoint::commit);
    if (move.ratio <= 1 || (change != series.changes.end() && !change->fate.accepted.empty()))
      continue;
    const HistoryCommit& commit = history.commits[move.commit];
    commits.push_back({commit.id, commit.subject, move.ratio});
  }
  std::ranges::stable_sort(commits, std::greater(), &CommitShare::ratio);
  commits.resize(std::min(commits.size(), kMostCommits));
  return commits;
}

void add_commits(Evidence& evidence, const Git& git, const Notes& notes) {
  constexpr std::size_t kMostCommits = 2000;
  std::map<std::string, BenchmarkPairs> by_reference;
  for (const BenchmarkPair& total : evidence.drift.totals) {
    const auto found =
        total.both_ran() ? compare(total, noisy_metrics_of(total, {}).front(), {}) : std::nullopt;
    if (found && found->estimate.finding == Finding::kWorse) {
      by_reference[evidence.drift.past.at(total.id()).reference].push_back(total);
    }
  }
  for (const auto& [reference, totals] : by_reference) {
    std::set<std::string> names;
    for (const BenchmarkPair& total : totals) names.insert({total.id().name, total.base->id.name});
    History history = read_history(
        notes,
        recorded_stretch(first_parents(git, {reference, evidence.base.commit}, kMostCommits),
                         notes),
        [&](const BenchmarkId& id) { return names.contains(id.name); });
    add_reasons(git, history);
    const auto recorded = series_of(history, totals);
    for (const BenchmarkPair& total : totals) {
      if (!recorded.contains(total.id())) continue;
      evidence.drift.past.at(total.id()).commits = shares_in(*recorded.at(total.id()), history);
    }
  }
}

}  // namespace

void run_history(History& history, const std::optional<std::string>& range, const Scope& scope,
                 const HistoryFilter& filter) {
  const Git git{find_repository(fs::current_path())};
  const Notes notes(git);
  const std::vector<LoggedCommit> line = first_parents(git, parse_range(git, range.value_or("")));
  const auto on_line = static_cast<std::size_t>(
      std::ranges::count_if(line, [&](const LoggedCommit& c) { return notes.has(c.id); }));
  std::set<std::string> suites;
  std::set<std::string> names;
  history = read_history(notes, recorded_stretch(line, notes), [&](const BenchmarkId& id) {
    if (!scope.suites.empty()) suites.insert(id.suite);
    if (!scope.filters.empty()) names.insert(id.name);
    return scope.has_suite(id.suite) && scope.has_name(id.name);
  });
  history.commit_url = commit_url_for(git);
  add_reasons(git, history);
  list_findings(history, filter);
  note_restless(history);
  if (!range && on_line < notes.size()) {
    const bool is_shallow = git.answer({"rev-parse", "--is-shallow-repository"}) == "true";
    history.notes.push_back(
        fmt::format("left out: {} on commits that are not among HEAD's first parents{}",
                    counted(notes.size() - on_line, "note"),
                    is_shallow ? "; this clone is shallow, so run: git fetch --unshallow" : ""));
  }
  if (std::ranges::all_of(history.commits, [](const auto& c) { return c.records == 0; })) {
    throw Error("{} has no record; get some with flopgate notes fetch, or flopgate record",
                range.value_or("this branch"));
  }
  require_matches("--suite", scope.suites, {suites.begin(), suites.end()});
  require_matches("--filter", scope.filters, {names.begin(), names.end()});
}

Evidence with_trends(Evidence evidence) {
  std::set<BenchmarkId> timed;
  for (const BenchmarkPair& pair : evidence.benchmarks) {
    timed.insert({pair.id(), pair.base ? pair.base->id : pair.id()});
  }
  if (timed.empty() || evidence.base.commit.empty()) return evidence;
  try {
    const Git git{find_repository(fs::current_path())};
    const Notes notes(git);
    if (notes.size() == 0) return evidence;
    const std::vector<LoggedCommit> line =
        first_parents(git, {.tip = evidence.base.commit}, kTrendCommits);
    const History history = read_history(notes, recorded_stretch(line, notes),
                                         [&](const BenchmarkId& id) { return timed.contains(id); });
    for (const auto& [id, series] : series_of(history, evidence.benchmarks)) {
      evidence.trends[id] = trend_of(*series);
    }
    add_commits(evidence, git, notes);
  } catch (const std::exception&) {
    evidence.trends.clear();  // flopgate history says what is wrong
  }
  return evidence;
}

Strings fetch_past(const fs::path& root, Clone& clone, const Revisions& revisions) {
  const Remote origin(git_for_origin(root));
  Strings warnings;
  if (!origin.git().answer({"config", "remote.origin.url"})) return warnings;
  try {
    const Say warn = [&](const std::string& line) { warnings.push_back(line); };
    if (fetch_records(origin.git(), "origin", warn) && revisions.base.commit) {
      origin.deepen({*revisions.base.commit}, kTrendCommits);
    }
    const std::optional<Event> event = event_about(root);
    if (event && event->push && revisions.head.commit) {
      origin.deepen({*revisions.head.commit}, kTrendCommits);
      // For their submodules, and a partial clone's blobs.
      for (const LoggedCommit& commit : pushed_commits(origin.git())) {
        if (commit.id != revisions.head.commit) clone.sources_of({commit.id}).write_out_all();
      }
    }
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the recorded history: {}", error.what()));
  }
  return warnings;
}

}  // namespace flopgate
