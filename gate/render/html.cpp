#include <fmt/format.h>

#include "embedded/checks_script.hpp"
#include "embedded/page_style.hpp"
#include "render/render.hpp"
#include "render/report_view.hpp"
#include "text/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kPageFrame = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header>
{heading}</header>
<noscript>The table needs JavaScript. The other formats hold the same result.</noscript>
<main hidden>
<div id="tools"><input id="search" type="search" placeholder="Search" aria-label="Search"><output id="count"></output></div>
<p class="quiet">{legend}</p>
<div id="table"><table><thead></thead><tbody></tbody></table></div>
<button id="more"></button>
</main>
<script id="data" type="application/json">{data}</script>
<script>
{script}</script>
</body>
</html>
)";

// The risks are kMissRisk, and kMissRiskIfUntouched of evidence/comparison.cpp.
constexpr const char* kChecksLegend =
    "The box is the tolerance, ● the change and the bar its interval. An arrow is a change beyond "
    "the scale. Each end of an interval has 99% confidence (92% for unchanged code); the end that "
    "fails a check is set by false_alarm_rate. With too few samples for that, it spans them all.";

std::optional<double> number_in(const Value& value) {
  if (const auto* count = std::get_if<Count>(&value)) return count->to_double();
  if (const auto* figure = std::get_if<double>(&value)) return *figure;
  return std::nullopt;
}

// The check that holds each benchmark's FLOPs: its formula's, or else its claim's.
using FlopChecks = std::map<BenchmarkId, const Check*>;

FlopChecks flop_checks_of(const Report& report) {
  FlopChecks found;
  for (const Metric metric : {Metric::kFlops, Metric::kClaimedFlops}) {
    for (const Check& check : report.checks) {
      if (check.metric == metric && check.head != Value()) found.emplace(check.id, &check);
    }
  }
  return found;
}

std::optional<double> flop_rate(const Check& time, const FlopChecks& counts, Value Check::*side) {
  const auto count = counts.find(time.id);
  if (time.metric != Metric::kTime || count == counts.end()) return std::nullopt;
  const double flops = number_in(count->second->*side).value_or(0);
  const double nanoseconds = number_in(time.*side).value_or(0);
  if (flops <= 0 || nanoseconds <= 0) return std::nullopt;
  return flops / nanoseconds * kNanosecondsPerSecond;
}

// The type CheckRow of page/checks.js.
void add_page_row(JsonWriter& json, const Row& row, Section section, const FlopChecks& counts) {
  constexpr std::array kKinds = {"error",        "failed", "advisory", "accepted",
                                 "inconclusive", "better", "rest"};
  const Check& check = *row.check;
  json.field("kind", kKinds.at(static_cast<std::size_t>(section)));
  json.field("home", check.id.suite + " " + check.id.executable);
  for (const auto& [key, text] : {std::pair{"status", &row.status},
                                  {"name", &row.name},
                                  {"metric", &row.metric},
                                  {"base", &row.base},
                                  {"head", &row.head},
                                  {"change", &row.ratio},
                                  {"interval", &row.interval},
                                  {"share", &row.share},
                                  {"trend", &row.trend},
                                  {"tolerance", &row.tolerance},
                                  {"method", &row.method},
                                  {"detail", &row.detail},
                                  {"log", &row.log}}) {
    json.optional_field(key, *text);
  }
  json.optional_field("baseValue", number_in(check.base))
      .optional_field("headValue", number_in(check.head));
  json.optional_field("baseRate", flop_rate(check, counts, &Check::base));
  json.optional_field("headRate", flop_rate(check, counts, &Check::head));
  json.optional_field("ratio", check.ratio).optional_field("before", check.ratio_before);
  json.optional_field("allowed", check.tolerance)
      .optional_field("functions", join(row.functions, "\n"));
  json.optional_field("commits", join(row.commits, "\n"));
  json.field("unit", row_of(check.metric).unit == Unit::kNanoseconds ? "" : row.metric);
  if (check.interval) json.field("low", check.interval->low).field("high", check.interval->high);
  json.optional_field("causes", join(row.causes, "\n")).optional_field("stacks", check.stacks);
  json.optional_field("next", row.next);
}

std::string page_heading_of(const Report& report, const ReportView& view) {
  constexpr std::array kMarks = {"✓", "✗", "!"};
  constexpr std::array kKinds = {"better", "failed", "error"};
  const Verdict verdict = verdict_of(report);
  const auto index = static_cast<std::size_t>(verdict);
  std::string html = fmt::format("<h1 class=\"{}\">{} flopgate: {}{}</h1>\n<p><b>{}</b></p>\n",
                                 kKinds.at(index), kMarks.at(index), name_of(verdict),
                                 view.caveat.empty() ? "" : "; " + view.caveat, view.summary);
  Strings sources;
  for (const auto& [side, source] :
       {std::pair{"head", view.head}, {"base", view.base}, {"drift since", view.reference}}) {
    if (!source.empty())
      sources.push_back(fmt::format("{} <code>{}</code>", side, xml_text(source)));
  }
  return fmt::format("{}<p class=\"quiet\">{}</p>\n{}{}{}{}", html, join(sources, " · "),
                     html_messages("Could not judge", report.errors),
                     html_messages(kDescriptionTitle, describe_changes(report.description_changes)),
                     html_messages(kPolicyTitle, describe_changes(report.policy_changes)),
                     html_messages("Notes", report.notes));
}

}  // namespace

std::string render_page(const HtmlPage& page) {
  // With no <, nothing in it can end its element.
  const std::string data = replace_all(trim(page.data), "<", "\\u003c");
  return fmt::format(kPageFrame, fmt::arg("title", xml_text(page.title)),
                     fmt::arg("style", kPageStyle), fmt::arg("heading", page.heading),
                     fmt::arg("legend", page.legend), fmt::arg("data", data),
                     fmt::arg("script", page.script));
}

std::string html_messages(std::string_view title, const Strings& messages) {
  constexpr std::size_t kMostUnfolded = 5;
  if (messages.empty()) return "";
  std::string html =
      fmt::format("<details{}><summary>{} ({})</summary><ul>\n",
                  messages.size() <= kMostUnfolded ? " open" : "", title, messages.size());
  for (const std::string& message : messages) {
    const auto [first, log] = split_message(message);
    html += fmt::format("<li>{}{}</li>\n", xml_text(first),
                        log.empty() ? "" : "<pre>" + xml_text(log) + "</pre>");
  }
  return html + "</ul></details>\n";
}

std::string render_html(const Report& report) {
  const ReportView view = view_of(report);
  const FlopChecks counts = flop_checks_of(report);
  HtmlPage page{.title = fmt::format("flopgate: {}", name_of(verdict_of(report))),
                .heading = page_heading_of(report, view),
                .legend = kChecksLegend,
                .script = kChecksScript};
  if (!view.reference.empty()) page.legend += " ◇ is the drift before this change.";
  JsonWriter json(kPageData);
  json.put_list([&] {
    for (const auto& section : view.sections) {
      for (const Row& row : section.second)
        json.put([&] { add_page_row(json, row, section.first, counts); });
    }
  });
  page.data = json.finish();
  return render_page(page);
}

}  // namespace flopgate
