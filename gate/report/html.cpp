#include "report/html.hpp"

#include <fmt/format.h>

#include <array>
#include <map>

#include "page_assets.hpp"
#include "report/html_page.hpp"
#include "report/markup.hpp"
#include "report/outline.hpp"
#include "text/printable.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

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
Json::Value page_row_of(const Row& row, Section section, const FlopChecks& counts) {
  constexpr std::array kKinds = {"error",        "failed", "advisory", "accepted",
                                 "inconclusive", "better", "rest"};
  const Check& check = *row.check;
  Json::Value json;
  json["kind"] = kKinds.at(static_cast<std::size_t>(section));
  json["home"] = printable(check.id.suite + " " + check.id.executable);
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
    if (!text->empty()) json[key] = *text;
  }
  const auto set = [&](const char* key, std::optional<double> figure) {
    if (figure) json[key] = *figure;
  };
  set("baseValue", number_in(check.base));
  set("headValue", number_in(check.head));
  set("baseRate", flop_rate(check, counts, &Check::base));
  set("headRate", flop_rate(check, counts, &Check::head));
  set("ratio", check.ratio);
  set("before", check.ratio_before);
  set("allowed", check.tolerance);
  if (check.interval) {
    set("low", check.interval->low);
    set("high", check.interval->high);
  }
  if (!row.functions.empty()) json["functions"] = join(row.functions, "\n");
  for (const NextStep& step : row.next) {
    Json::Value& added = json["next"].append(Json::objectValue);
    added["purpose"] = step.purpose;
    added["command"] = step.command;
  }
  return json;
}

std::string page_heading_of(const Report& report, const Outline& outline) {
  constexpr std::array kMarks = {"✓", "✗", "!"};
  constexpr std::array kKinds = {"better", "failed", "error"};
  const Verdict verdict = verdict_of(report);
  const auto index = static_cast<std::size_t>(verdict);
  std::string html =
      fmt::format("<h1 class=\"{}\">{} flopgate: {}{}</h1>\n<p><b>{}</b></p>\n", kKinds.at(index),
                  kMarks.at(index), name_of(verdict),
                  outline.caveat.empty() ? "" : "; " + outline.caveat, outline.summary);
  Strings sources;
  for (const auto& [side, source] : {std::pair{"head", outline.head},
                                     {"base", outline.base},
                                     {"drift since", outline.reference}}) {
    if (!source.empty())
      sources.push_back(fmt::format("{} <code>{}</code>", side, xml_text(source)));
  }
  Strings policy;
  for (const PolicyChange& change : report.policy_changes)
    policy.push_back(describe_policy_change(change));
  Strings descriptions;
  for (const PolicyChange& change : report.description_changes) {
    descriptions.push_back(describe_policy_change(change));
  }
  return fmt::format("{}<p class=\"quiet\">{}</p>\n{}{}{}{}", html, join(sources, " · "),
                     html_messages("Could not judge", report.errors),
                     html_messages(kDescriptionTitle, descriptions),
                     html_messages("Policy changes, in force once merged", policy),
                     html_messages("Notes", report.notes));
}

}  // namespace

std::string render_html(const Report& report) {
  const Outline outline = outline_of(report);
  const FlopChecks counts = flop_checks_of(report);
  HtmlPage page{.title = fmt::format("flopgate: {}", name_of(verdict_of(report))),
                .heading = page_heading_of(report, outline),
                .legend =
                    "The box is the tolerance, ● the change and the bar its interval. An arrow "
                    "is a change beyond the scale.",
                .data = Json::arrayValue,
                .script = kChecksScript};
  if (!outline.reference.empty()) page.legend += " ◇ is the drift before this change.";
  for (const auto& [section, rows] : outline.sections) {
    for (const Row& row : rows) page.data.append(page_row_of(row, section, counts));
  }
  return render_page(page);
}

}  // namespace flopgate
