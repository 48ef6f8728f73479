#include <fmt/format.h>

#include <cmath>

#include "embedded/history_script.hpp"
#include "history/history.hpp"
#include "render/render.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Numbers between commas, with a repeat left empty. As one string they cost the browser nothing
// until their chart is drawn.
class PackedColumn {
 public:
  void add(double figure) {
    if (count_++ > 0) text_ += ',';
    if (last_ == figure) return;
    std::string digits = fmt::format("{:.6g}", figure);
    if (digits != last_digits_) text_ += digits;
    last_ = figure;
    last_digits_ = std::move(digits);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::size_t count_ = 0;
  std::optional<double> last_;
  std::string last_digits_;
};

void add_packed_points(JsonWriter& json, const std::vector<HistoryPoint>& points) {
  PackedColumn steps;
  PackedColumn times;
  PackedColumn scales;
  PackedColumn machines;
  PackedColumn flops;
  std::size_t previous = 0;
  for (const HistoryPoint& point : points) {
    steps.add(static_cast<double>(point.commit - previous));
    previous = point.commit;
    times.add(point.adjusted);
    scales.add(point.adjusted > 0 ? point.nanoseconds / point.adjusted : 1);
    machines.add(static_cast<double>(point.machine));
    flops.add(point.flops);
  }
  json.field("steps", steps.text()).field("times", times.text()).field("scales", scales.text());
  json.field("machines", machines.text()).field("flops", flops.text());
}

// By series, metric and a change's own commit: the commit of its finding.
using FindingPlaces = std::map<std::tuple<std::size_t, Metric, std::size_t>, std::size_t>;

// Each is of the type Change of page/chart.js.
void put_page_changes(JsonWriter& json, const HistorySeries& series, std::size_t place,
                      const FindingPlaces& findings) {
  const auto add_fate = [&](const ChangeFate& fate, Metric metric, std::size_t commit) {
    const auto finding = findings.find({place, metric, commit});
    if (finding != findings.end()) json.field("finding", finding->second);
    json.optional_field("undoneAt", fate.undone_at).optional_field("undoes", fate.undoes);
    json.optional_field("accepted", fate.accepted);
  };
  for (const ChangePoint& change : series.changes) {
    if (!change.fate.is_listed) continue;
    // Rounded down, as no evidence is certain.
    const double percent = std::min(std::floor(change.confidence * 1000 + 1e-9) / 10, 99.9);
    json.put([&] {
      json.field("commit", change.commit).field("first", change.first).field("last", change.last);
      json.field("size", format_change(change.ratio())).field("ratio", change.ratio());
      json.field("text", fmt::format("{} → {}, confidence {}%{}", format_nanoseconds(change.before),
                                     format_nanoseconds(change.after), percent,
                                     change.is_paired ? ", paired" : ""));
      add_fate(change.fate, Metric::kTime, change.commit);
    });
  }
  for (const CountChange& change : series.count_changes) {
    if (!change.fate.is_listed) continue;
    json.put([&] {
      json.field("commit", change.commit).field("first", change.first).field("last", change.commit);
      json.field("size", change.name());
      json.field("text", change.counter
                             ? counter_values(change.counter->before, change.counter->after, "→")
                             : change.before.grouped() + " → " + change.after.grouped());
      add_fate(change.fate, change.metric, change.commit);
    });
  }
}

// The type Series of page/chart.js.
void add_page_series(JsonWriter& json, const HistorySeries& series, std::size_t place,
                     const FindingPlaces& findings) {
  Strings home = {series.id.suite, series.id.executable, series.toolchain};
  std::erase(home, "");
  json.field("name", series.id.numbered_name()).field("home", join(home, " "));
  json.optional_field("restless", series.is_restless);
  json.key("changes");
  json.put_list([&] { put_page_changes(json, series, place, findings); });
  json.objects("levels", series.levels, [&](const Level& level) {
    json.field("commit", level.commit).field("time", level.time);
  });
  json.objects("figures", series.figures, [&](const auto& figure) {
    PackedColumn steps;
    PackedColumn values;
    std::size_t previous = 0;
    for (const FigurePoint& point : figure.second) {
      steps.add(static_cast<double>(point.commit - std::exchange(previous, point.commit)));
      values.add(point.value);
    }
    json.field("name", figure.first).field("steps", steps.text()).field("values", values.text());
  });
  if (series.points.empty()) return;
  json.field("points", [&] { add_packed_points(json, series.points); });
  json.field("time", series.latest).field("end", series.points.back().commit);
  if (const double flops = series.points.back().flops; flops > 0 && series.latest > 0)
    json.field("rate", flops / series.latest * kNanosecondsPerSecond);
}

std::string page_heading_of(const History& history) {
  std::size_t of_time = 0;
  std::size_t of_counts = 0;
  for (const CommitFinding& finding : history.findings) {
    for (const ListedChange& change : finding.changes)
      ++(change.metric == Metric::kTime ? of_time : of_counts);
  }
  Strings unmeasured;
  for (const HistoryCommit& commit : history.commits) {
    if (commit.failure.empty()) continue;
    unmeasured.push_back(fmt::format("{:.7} {}: {}", commit.id, commit.subject, commit.failure));
  }
  return fmt::format(
      "<h1>flopgate: history</h1>\n<p><b id=\"changes\">{} of time, {} of counts</b></p>\n"
      "<p class=\"quiet\"><span id=\"extent\">{} · {}</span> · {}</p>\n{}{}{}",
      counted(of_time, "change"), of_counts, counted(history.series.size(), "benchmark"),
      counted(history.commits.size(), "commit"), counted(history.machines.size(), "machine"),
      html_messages("Errors", history.errors), html_messages("Notes", history.notes),
      html_messages("Commits that could not be measured", unmeasured));
}

}  // namespace

std::string history_html(const History& history) {
  HtmlPage page{
      .title = "flopgate: history",
      .heading = page_heading_of(history),
      .legend =
          "▲ slower, ▼ faster, ◆ a count changed. The line is the usual time between changes, and "
          "outliers lie on the edge. Times are scaled to each benchmark's latest machine. Point at "
          "a chart, tap it, or use the arrow keys in it, to read a commit.",
      .script = kHistoryScript};
  FindingPlaces findings;
  for (const CommitFinding& finding : history.findings) {
    for (const ListedChange& change : finding.changes) {
      findings[{change.series, change.metric, change.commit}] = finding.commit;
    }
  }
  std::size_t place = 0;
  JsonWriter json(kPageData);
  page.data = json.document([&] {
    // Any other scheme could run a script.
    const std::string& url = history.commit_url;
    json.field("commitUrl", url.starts_with("https://") || url.starts_with("http://") ? url : "");
    json.objects("commits", history.commits, [&](const HistoryCommit& commit) {
      json.field("id", commit.id).field("subject", commit.subject).field("date", commit.date);
    });
    json.field("machines", history.machines);
    json.objects("series", history.series, [&](const HistorySeries& series) {
      add_page_series(json, series, place++, findings);
    });
  });
  return render_page(page);
}

}  // namespace flopgate
