#include <fmt/format.h>

#include <set>

#include "render/render.hpp"
#include "render/report_view.hpp"
#include "text/markup.hpp"

namespace flopgate {
namespace {

using JunitResult = JunitCase::Result;
using JunitCases = std::vector<const JunitCase*>;

// A parser would turn a line feed in an attribute into a space.
std::string xml_attribute(std::string_view text) {
  return xml_text(printable(text));
}

// The schema of Jenkins' xUnit plugin allows `skipped` on a suite, and not on the whole.
std::string junit_totals(const JunitCases& cases, bool with_skipped) {
  const auto count = [&](JunitResult result) {
    return std::ranges::count(cases, result, &JunitCase::result);
  };
  double seconds = 0;
  for (const JunitCase* test : cases) seconds += test->seconds;
  const std::string skipped =
      with_skipped ? fmt::format(R"( skipped="{}")", count(JunitResult::kSkipped)) : "";
  return fmt::format(R"(tests="{}" failures="{}" errors="{}"{} time="{:.3f}")", cases.size(),
                     count(JunitResult::kFailed), count(JunitResult::kError), skipped, seconds);
}

std::string junit_element(const JunitCase& test) {
  constexpr std::array kTags = {"system-out", "failure", "error", "skipped"};
  const bool passed = test.result == JunitResult::kPassed;
  // Several viewers show only the element's text, so it repeats the message.
  const std::string text = test.text.empty() ? test.message : test.message + "\n" + test.text;
  return fmt::format(
      "    <testcase classname=\"{0}\" name=\"{1}\" time=\"{2:.3f}\">\n"
      "      <{3}{4}>{5}</{3}>\n"
      "    </testcase>\n",
      xml_attribute(test.suite), xml_attribute(test.name), test.seconds,
      kTags.at(static_cast<std::size_t>(test.result)),
      passed ? "" : " message=\"" + xml_attribute(test.message) + "\"", xml_text(text));
}

JunitResult junit_result_of(const Check& check, bool strict) {
  if (check.status == Status::kError) return JunitResult::kError;
  if (fails_gate(check, strict)) return JunitResult::kFailed;
  const bool unknown = check.status == Status::kSkipped || check.status == Status::kInconclusive;
  return unknown ? JunitResult::kSkipped : JunitResult::kPassed;
}

// CI systems follow a case from run to run by its suite and name, so neither holds a result.
JunitCase junit_case_of(const Row& row, bool strict) {
  const Check& check = *row.check;
  Strings suite = {"flopgate", check.id.suite, check.id.executable};
  std::erase(suite, "");
  Strings facts = facts_of(row);
  facts.push_back(row.detail);
  std::erase(facts, "");
  Strings lines = row.causes;
  append(lines, row.functions);
  if (!row.log.empty()) lines.insert(lines.begin(), row.log);
  for (const NextStep& step : row.next) lines.push_back(step.purpose + ": " + step.command);
  return {.suite = join(suite, "."),
          .name = fmt::format("{} [{}{}]", check.id.numbered_name(),
                              check.metric == Metric::kCounter ? "counter " : "", row.metric),
          .result = junit_result_of(check, strict),
          .message = fmt::format("{}{}{}{}", row.status, check.advisory ? " (advisory)" : "",
                                 facts.empty() ? "" : ": ", join(facts, ", ")),
          .text = join(lines, "\n")};
}

// It also keeps an empty shard's file from having no tests, which some systems fail.
JunitCase junit_case_of_run(const Report& report, const ReportView& view) {
  Strings lines = report.errors;
  append(lines, describe_changes(report.policy_changes, "policy, once merged: "));
  append(lines, describe_changes(report.description_changes, "the sides differ: "));
  append(lines, report.notes);
  const bool judged = report.errors.empty();
  return {.suite = "flopgate",
          .name = report.shard ? fmt::format("run of shard {}", report.shard->index) : "run",
          .result = judged ? JunitResult::kPassed : JunitResult::kError,
          .message = judged ? view.summary : split_message(report.errors.front()).first,
          .text = printable_lines(join(lines, "\n"))};
}

}  // namespace

std::string render_junit(const std::vector<JunitCase>& cases) {
  JunitCases all;
  std::map<std::string_view, JunitCases> suites;
  for (const JunitCase& test : cases) {
    all.push_back(&test);
    suites[test.suite].push_back(&test);
  }
  std::string xml =
      fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"flopgate\" {}>\n",
                  junit_totals(all, false));
  for (const auto& [name, tests] : suites) {
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n", xml_attribute(name),
                       junit_totals(tests, true));
    for (const JunitCase* test : tests) xml += junit_element(*test);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::string render_junit(const Report& report) {
  const ReportView view = view_of(report);
  std::vector<JunitCase> cases = {junit_case_of_run(report, view)};
  std::set<BenchmarkId> timed;
  for (const auto& [section, rows] : view.sections) {
    for (const Row& row : rows) {
      JunitCase& test = cases.emplace_back(junit_case_of(row, report.strict));
      // Each of a benchmark's checks holds the time spent on all of them.
      const Check& check = *row.check;
      if (check.seconds > 0 && timed.insert(check.id).second) test.seconds = check.seconds;
    }
  }
  return render_junit(cases);
}

}  // namespace flopgate
