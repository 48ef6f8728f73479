#include <fmt/format.h>

#include <cmath>

#include "history/history.hpp"
#include "page_assets.hpp"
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

// Each is of the type Change of page/chart.js.
void put_page_changes(JsonWriter& json, const HistorySeries& series) {
  for (const ChangePoint& change : series.changes) {
    // Rounded down, as no evidence is certain.
    const double percent = std::min(std::floor(change.confidence * 1000 + 1e-9) / 10, 99.9);
    json.put([&] {
      json.field("commit", change.commit).field("first", change.first).field("last", change.last);
      json.field("size", format_change(change.ratio())).field("ratio", change.ratio());
      json.field("text", fmt::format("{} → {}, confidence {}%{}", format_nanoseconds(change.before),
                                     format_nanoseconds(change.after), percent,
                                     change.is_paired ? ", paired" : ""));
    });
  }
  for (const CountChange& change : series.count_changes) {
    json.put([&] {
      json.field("commit", change.commit).field("first", change.first).field("last", change.commit);
      json.field("size", name_of(change.metric))
          .field("text", change.before.grouped() + " → " + change.after.grouped());
    });
  }
}

// The type Series of page/chart.js.
void add_page_series(JsonWriter& json, const HistorySeries& series) {
  json.field("name", series.id.numbered_name())
      .field("home", trim(series.id.suite + " " + series.id.executable));
  json.key("changes");
  json.put_list([&] { put_page_changes(json, series); });
  if (series.points.empty()) return;
  json.field("points", [&] { add_packed_points(json, series.points); });
  const HistoryPoint& latest = series.points.back();
  json.field("time", latest.adjusted);
  if (latest.flops > 0 && latest.adjusted > 0)
    json.field("rate", latest.flops / latest.adjusted * kNanosecondsPerSecond);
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
  JsonWriter json(kPageData);
  page.data = json.document([&] {
    // Any other scheme could run a script.
    const std::string& url = history.commit_url;
    json.field("commitUrl", url.starts_with("https://") || url.starts_with("http://") ? url : "");
    json.objects("commits", history.commits, [&](const HistoryCommit& commit) {
      json.field("id", commit.id).field("subject", commit.subject).field("date", commit.date);
    });
    json.field("machines", history.machines);
    json.objects("series", history.series,
                 [&](const HistorySeries& series) { add_page_series(json, series); });
  });
  return render_page(page);
}

}  // namespace flopgate
