#include "report/history_html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "page_assets.hpp"
#include "report/html_page.hpp"
#include "text/printable.hpp"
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

Json::Value packed_points(const std::vector<HistoryPoint>& points) {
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
  Json::Value json;
  json["steps"] = steps.text();
  json["times"] = times.text();
  json["scales"] = scales.text();
  json["machines"] = machines.text();
  json["flops"] = flops.text();
  return json;
}

// The type Change of page/chart.js.
Json::Value page_change_of(std::size_t commit, std::size_t first, std::size_t last,
                           const std::string& size, const std::string& text) {
  Json::Value json;
  json["commit"] = Json::UInt64{commit};
  json["first"] = Json::UInt64{first};
  json["last"] = Json::UInt64{last};
  json["size"] = size;
  json["text"] = text;
  return json;
}

Json::Value page_changes_of(const HistorySeries& series) {
  Json::Value changes(Json::arrayValue);
  for (const ChangePoint& change : series.changes) {
    // Rounded down, as no evidence is certain.
    const double percent = std::min(std::floor(change.confidence * 1000 + 1e-9) / 10, 99.9);
    Json::Value& added = changes.append(
        page_change_of(change.commit, change.first, change.last, format_change(change.ratio()),
                       fmt::format("{} → {}, confidence {}%{}", format_nanoseconds(change.before),
                                   format_nanoseconds(change.after), percent,
                                   change.is_paired ? ", paired" : "")));
    added["ratio"] = change.ratio();
  }
  for (const CountChange& change : series.count_changes) {
    changes.append(page_change_of(change.commit, change.first, change.commit,
                                  std::string(name_of(change.metric)),
                                  change.before.grouped() + " → " + change.after.grouped()));
  }
  return changes;
}

// The type Series of page/chart.js.
Json::Value page_series_of(const HistorySeries& series) {
  const BenchmarkId& id = series.id;
  Json::Value json;
  json["name"] = printable(id.numbered_name());
  json["home"] = printable(trim(id.suite + " " + id.executable));
  json["changes"] = page_changes_of(series);
  if (series.points.empty()) return json;
  json["points"] = packed_points(series.points);
  const HistoryPoint& latest = series.points.back();
  json["time"] = latest.adjusted;
  if (latest.flops > 0 && latest.adjusted > 0) {
    json["rate"] = latest.flops / latest.adjusted * kNanosecondsPerSecond;
  }
  return json;
}

std::string page_heading_of(const History& history) {
  std::size_t of_time = 0;
  std::size_t of_counts = 0;
  for (const HistorySeries& series : history.series) {
    of_time += series.changes.size();
    of_counts += series.count_changes.size();
  }
  Strings unmeasured;
  for (const HistoryCommit& commit : history.commits) {
    if (commit.failure.empty()) continue;
    unmeasured.push_back(fmt::format("{:.7} {}: {}", commit.id, commit.subject, commit.failure));
  }
  return fmt::format(
      "<h1>flopgate: history</h1>\n<p><b>{} of time, {} of counts</b></p>\n"
      "<p class=\"quiet\">{} · {} · {}</p>\n{}{}{}",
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
          "▲ slower, ▼ faster, ◆ a count changed. The line is the median between changes, and "
          "outliers lie on the edge. Times are scaled to each benchmark's latest machine. Point at "
          "a chart, or use the arrow keys in it, to read a commit.",
      .script = kHistoryScript};
  // Any other scheme could run a script.
  const std::string& url = history.commit_url;
  page.data["commitUrl"] =
      url.starts_with("https://") || url.starts_with("http://") ? printable(url) : "";
  Json::Value& commits = page.data["commits"] = Json::arrayValue;
  for (const HistoryCommit& commit : history.commits) {
    Json::Value& added = commits.append(Json::objectValue);
    added["id"] = printable(commit.id);
    added["subject"] = printable(commit.subject);
    added["date"] = Json::Int64{commit.date};
  }
  Json::Value& machines = page.data["machines"] = Json::arrayValue;
  for (const std::string& machine : history.machines) machines.append(printable(machine));
  Json::Value& all = page.data["series"] = Json::arrayValue;
  for (const HistorySeries& series : history.series) all.append(page_series_of(series));
  return render_page(page);
}

}  // namespace flopgate
