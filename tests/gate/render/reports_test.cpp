#include "render/render.hpp"
#include "support/catch.hpp"

using namespace flopgate;

namespace {

Report report_with_late_failure(int unchanged) {
  Report report{.base = {"main", "0123456789"}, .head = {"working tree"}};
  for (int i = 0; i < unchanged; ++i) {
    report.checks.push_back({.id = {.name = "fine/" + std::to_string(i)}, .status = Status::kSame});
  }
  report.checks.push_back({.id = {.name = "gemm"},
                           .status = Status::kWorse,
                           .base = 1520.0,
                           .head = 1672.0,
                           .ratio = 1.1,
                           .interval = Interval{1.093, 1.106},
                           .tolerance = 0.05,
                           .method = "shared-core",
                           .samples = 15,
                           .next = {{"to reproduce it", "flopgate check --filter gemm"}}});
  return report;
}

}  // namespace

TEST_CASE("the terminal gives the verdict, then the failures, and folds the rest") {
  CHECK(render_terminal(report_with_late_failure(2), {}) ==
        "FAIL  1 of 3 checks failed\n"
        "base: main (0123456)    head: working tree\n"
        "\n"
        "Failures\n"
        "  worse  time  gemm\n"
        "    1.52 us -> 1.672 us   +10.0% (+9.3% to +10.6%)   tolerance 5%   shared-core, 15 "
        "samples\n"
        "    to reproduce it: flopgate check --filter gemm\n"
        "\n"
        "2 same (--verbose lists them)\n");
  CHECK_THAT(render_terminal(report_with_late_failure(2), {.verbose = true}), has("fine/1"));
}

TEST_CASE("Markdown for a huge suite fits a comment with its failures first") {
  const std::string markdown = render_markdown(report_with_late_failure(5000));
  CHECK(markdown.size() < 65'000);
  CHECK(markdown.find("`gemm`") < markdown.find("<details>"));
  CHECK_THAT(markdown, has("more are in the JSON report"));
  CHECK(markdown.ends_with("</details>\n"));
}

TEST_CASE("no name is a command to a CI runner") {
  Report report{.errors = {"  ::error::x"}, .notes = {"::stop-commands::x"}};
  report.checks.push_back({.id = {.name = "std::sort ##[error]"}});
  for (const std::string& text : {render_terminal(report, {}), render_errors(report)}) {
    CHECK_THAT(text, has("std::sort") && !has("##["));
    for (const std::string& line : split(text, '\n')) CHECK_FALSE(trim(line).starts_with("::"));
  }
}

TEST_CASE("a benchmark's functions are listed once, and its counters in plain digits") {
  const std::vector<FunctionChange> moved = {{"softmax", Count(5), Count(9)}};
  const std::string text =
      render_terminal({.checks = {{.status = Status::kBetter, .functions = moved},
                                  {.metric = Metric::kCounter,
                                   .status = Status::kWorse,
                                   .head = 106410.0,
                                   .functions = moved}}},
                      {});
  CHECK(text.rfind("softmax") < text.find("Better"));
  CHECK_THAT(text, has(" 106410\n"));
}
