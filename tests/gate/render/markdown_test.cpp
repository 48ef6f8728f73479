#include "render/render.hpp"

#include "gate/render/filter.hpp"
#include "gate/render/sample_reports.hpp"
#include "text/markup.hpp"

using namespace flopgate;

namespace {

std::string as_github_renders(const std::string& markdown) {
  return filtered(
      split("cmark-gfm --unsafe -e table -e strikethrough -e autolink -e tagfilter", ' '),
      markdown);
}

std::string as_cmark_escapes(std::string text) {
  for (const auto& [from, to] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    text = replace_all(text, from, to);
  }
  return text;
}

std::string outside_code(const std::string& html) {
  std::string rest;
  for (std::size_t at = 0; at < html.size();) {
    const std::size_t start = std::min(html.find("<code>", at), html.size());
    rest += html.substr(at, start - at);
    at = html.find("</code>", start);
  }
  return replace_all(rest, "</code>", "");
}

std::size_t occurrences_of(std::string_view part, std::string_view text) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

}  // namespace

TEST_CASE(
    "a comment gives the verdict, failures, accepted changes and policy, and folds the rest") {
  Report report{
      .base = {"main", "0123456789"},
      .head = {"working tree"},
      .policy_changes = {{"time.tolerance", "5%", "8%"}},
      .checks = {timed_check("copy", Status::kSame, 1), timed_check("scan", Status::kAccepted, 1.2),
                 timed_check("gemm", Status::kWorse, 1.1)}};
  report.checks[1].detail = "allowed 25%: checks its input";
  report.checks[2].next = {{"to reproduce it", "flopgate check --filter gemm"}};
  const std::string markdown = render_markdown(report);
  CHECK(markdown.starts_with("## ❌ flopgate: fail\n\n**1 of 3 checks failed, 1 accepted**"));
  std::size_t at = 0;
  for (const char* part :
       {"`gemm`: **time worse, +10.0%**", "flopgate check --filter gemm", "### Accepted",
        "checks its input", "`time.tolerance`: `5%` → `8%`", "<details>", "`copy`"}) {
    INFO(part << " in " << markdown);
    REQUIRE((at = markdown.find(part, at)) != std::string::npos);
  }
  CHECK(markdown.find("<details>") > markdown.find("time.tolerance"));
}

TEST_CASE("drift shows this change's share apart from the past") {
  Check drift = timed_check("gemm", GENERATE(Status::kWorse, Status::kSame), 1.224);
  drift.metric = Metric::kDrift;
  drift.ratio_before = 1.2;
  drift.trend = {100, 110, 120};
  CHECK_THAT(render_markdown({.checks = {drift}, .reference = {"v1"}}),
             has("+22.4%") && has("this change +2.0%, before it +20.0%") && has("▁▅█"));
}

TEST_CASE("a sparkline shows steps and leaves noise flat") {
  CHECK(sparkline({100, 100.5, 100.2, 120, 120.4}) == "▁▁▁██");
  CHECK(sparkline({100, 100.5, 100.2}) == "▁▁▁");
  CHECK(sparkline({0, 0}) == "▁▁");
  CHECK(sparkline({-1e308, 1e308}).size() == 6);
  CHECK(sparkline({1}).empty());
}

TEST_CASE("no text of a report becomes markup or a mention under cmark-gfm") {
  if (!can_run("cmark-gfm")) return;
  Random random(4);
  for (int round = 0; round < 20; ++round) {
    const Report report = random_report(random, 30);
    const std::string markdown = render_markdown(report);
    const std::string html = as_github_renders(markdown);
    INFO(markdown);
    for (const Check& check : report.checks) {
      REQUIRE_THAT(html, has("<code>" + as_cmark_escapes(check.id.name)));
    }
    const std::string rest = outside_code(html);
    for (const char* sign :
         {"@", "#", "`", "|", "\\", "<int>", "<a ", "<em>", "<del>", "<!--", "é", "$"}) {
      REQUIRE_THAT(rest, !has(sign));
    }
    REQUIRE(occurrences_of("<details>", rest) == occurrences_of("</details>", rest));
  }
}

TEST_CASE("thousands of failures fit a comment, the largest first, and hide no change of policy") {
  Report report{.policy_changes = {{"time.tolerance", "5%", "500%"}}};
  for (int i = 0; i < 5000; ++i) {
    report.checks.push_back(timed_check("é/" + std::to_string(i), Status::kWorse, 1.1 + i * 1e-4));
  }
  report.checks.push_back(timed_check("allowed", Status::kAccepted, 2));
  const std::string markdown = render_markdown(report);
  CHECK(markdown.size() <= kLargestMarkdown);
  CHECK(markdown.find("`é/4999`") < markdown.find("<details>"));
  const std::size_t left_out = 5000 - occurrences_of("`é/", markdown);
  CHECK_THAT(markdown, has(std::to_string(left_out) + " more are in the JSON report") &&
                           has("`allowed`") && has("`500%`"));
}

TEST_CASE("a comment fits however long each text is") {
  Random random(5);
  Report report = random_report(random, 60);
  const std::string huge = replace_all(std::string(3000, '.'), ".", GENERATE("|", "`", "😀", "\n"));
  report.base.description = report.head.description = report.reference.description = huge;
  report.errors = report.notes = Strings(GENERATE(0, 20), huge);
  for (Check& check : report.checks) {
    check.id.name += huge;
    check.detail = huge;
    check.next.assign(8, {huge, huge});
  }
  const std::string markdown = render_markdown(report);
  CHECK(markdown.size() <= kLargestMarkdown);
  CHECK(printable_lines(markdown) + "\n" == markdown);
  CHECK(occurrences_of("<details>", markdown) == occurrences_of("\n</details>\n", markdown));
}
