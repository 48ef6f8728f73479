#include "history/pages.hpp"
#include "text/json.hpp"

namespace flopgate {
namespace {

constexpr int kHistorySchema = 1;

void add_series(JsonWriter& json, const HistorySeries& series, const History& history) {
  const auto add_commits = [&](std::size_t commit, std::size_t first, std::size_t last) {
    json.field("commit", history.commits[commit].id);
    json.field("first", history.commits[first].id).field("last", history.commits[last].id);
  };
  add_fields(json, series.id);
  json.objects("changes", series.changes, [&](const ChangePoint& change) {
    add_commits(change.commit, change.first, change.last);
    json.field("before", change.before).field("after", change.after).field("ratio", change.ratio());
    json.field("confidence", change.confidence).field("paired", change.is_paired);
  });
  json.objects("count_changes", series.count_changes, [&](const CountChange& change) {
    add_commits(change.commit, change.first, change.commit);
    json.field("metric", name_of(change.metric));
    json.field("before", change.before).field("after", change.after);
  });
  json.field("points", [&] {
    json.list("commit", series.points, &HistoryPoint::commit);
    json.list("machine", series.points, &HistoryPoint::machine);
    json.list("time", series.points, &HistoryPoint::nanoseconds);
    json.list("adjusted", series.points, &HistoryPoint::adjusted);
  });
}

}  // namespace

std::string history_json(const History& history) {
  JsonWriter json({.digits = 7});
  return json.document([&] {
    json.field("schema", kHistorySchema);
    json.field("errors", history.errors).field("notes", history.notes);
    json.field("machines", history.machines);
    json.objects("commits", history.commits, [&](const HistoryCommit& commit) {
      json.field("id", commit.id).field("subject", commit.subject).field("date", commit.date);
      json.field("records", commit.records);
      if (!commit.failure.empty()) json.field("failure", commit.failure);
    });
    json.objects("benchmarks", history.series,
                 [&](const HistorySeries& series) { add_series(json, series, history); });
  });
}

}  // namespace flopgate
