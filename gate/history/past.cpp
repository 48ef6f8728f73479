#include "history/past.hpp"

#include "history/history_builder.hpp"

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

History read_history(const Notes& notes, std::vector<HistoryCommit> commits,
                     const std::function<bool(const BenchmarkId&)>& is_wanted) {
  Strings ids;
  for (const HistoryCommit& commit : commits) ids.push_back(commit.id);
  HistoryBuilder builder(std::move(commits));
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
        return !is_wanted(benchmark.id) &&
               !(benchmark.former_id && is_wanted(*benchmark.former_id));
      });
      builder.add(place, record);
    }
  });
  History history = builder.finish();
  history.notes = std::move(remarks);
  return history;
}

std::string commit_url_for(const Git& git) {
  const std::optional<Event> event = event_about(git.folder);
  return commit_url_of(event ? event->server_url + "/" + event->repository
                             : git.answer({"config", "remote.origin.url"}).value_or(""));
}

// One figure for each commit.
std::vector<double> trend_of(const HistorySeries& series) {
  std::map<std::size_t, std::vector<double>> by_commit;
  for (const HistoryPoint& point : series.points) by_commit[point.commit].push_back(point.adjusted);
  std::vector<double> trend;
  trend.reserve(by_commit.size());
  for (auto& [commit, times] : by_commit) trend.push_back(median(std::move(times)));
  return trend;
}

}  // namespace

void run_history(History& history, const std::optional<std::string>& range, const Scope& scope) {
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
  for (const BenchmarkPair& pair : evidence.benchmarks) timed.insert(pair.id());
  if (timed.empty() || evidence.base.commit.empty()) return evidence;
  try {
    const Git git{find_repository(fs::current_path())};
    const Notes notes(git);
    if (notes.size() == 0) return evidence;
    const std::vector<LoggedCommit> line =
        first_parents(git, {.tip = evidence.base.commit}, kTrendCommits);
    const History history = read_history(notes, recorded_stretch(line, notes),
                                         [&](const BenchmarkId& id) { return timed.contains(id); });
    for (const HistorySeries& series : history.series)
      evidence.trends[series.id] = trend_of(series);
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
