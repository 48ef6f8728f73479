// The pages, in a real browser. What is expected of each is in the script beside this file.
#include "render/render.hpp"

#include <fmt/format.h>

#include "gate/render/filter.hpp"
#include "gate/render/sample_reports.hpp"
#include "history/history.hpp"

using namespace flopgate;

namespace {

const std::string kMarkedUp = R"(</script><img src=x onerror="document.title='ran'"><!--&amp;')";

std::string outcome_in_browser(const std::string& page, const std::string& test) {
  const fs::path scripts = PAGE_TESTS;
  const TemporaryFolder folder;
  write_file(folder.path() / "page.html",
             fmt::format("{}<script>{}{}</script>", page,
                         replace_all(read_file(scripts / "browser.js"), "</script", "<\\/script"),
                         read_file(scripts / test)));
  const Finished finished =
      run({.arguments = {scripts / "chromium.sh", "--dump-dom", folder.path() / "page.html"},
           .time_limit = 300});
  INFO(finished.failure << finished.err);
  REQUIRE(finished.ok());
  return finished.out;
}

std::string outcome_for_reader(const std::string& page, const std::string& test) {
  const TemporaryFolder folder;
  write_file(folder.path() / "page.html", page);
  const Finished finished =
      run({.arguments = {"python3", "-B", fs::path(PAGE_TESTS) / test, folder.path() / "page.html"},
           .time_limit = 300});
  return finished.ok() ? finished.out : finished.failure + finished.err;
}

// With every column. The last check, on the third page, has figures too wide for a table.
Report report_with_long_names() {
  Report report;
  for (const std::string name :
       {"attention/batch:16/heads:32/seq:131072/head_dim:128/window:4096/manual_time",
        "Convolution224x224x1024x2048x4096x8192x16384x32768x65536x131072x262144"}) {
    Check time = timed_check(name, Status::kWorse, 1.25);
    time.next = {{"to reproduce it", "flopgate check --filter " + name}};
    const Check flops{time.id, Metric::kFlops, "", Status::kSame, Count(524288), Count(524288)};
    report.checks.insert(report.checks.end(), {time, flops});
  }
  while (report.checks.size() < 250) {
    report.checks.push_back(
        timed_check(fmt::format("op/{}", report.checks.size()), Status::kSame, 1));
  }
  const Count huge = *Count::parse(std::string(39, '9'));
  report.checks.push_back({{.name = "huge"}, Metric::kFlops, "", Status::kSame, huge, huge, {}, 1});
  report.checks.back().interval = Interval{1, 1};
  return report;
}

// A step of 20% at commit 60, on two machines of which one is half as fast.
History history_with_a_step() {
  History history{.machines = {kMarkedUp, "fast"}, .commit_url = "https://example.invalid/commit/"};
  history.series = {{.id = {.name = kMarkedUp}, .changes = {{60, 59, 61, 1000, 1200, 1}}},
                    {.id = {.name = "flat"}},
                    {.id = {.name = "model"},
                     .count_changes = {{80, 80, Metric::kFlops, Count(1000), Count(2000)}}},
                    {.id = {.name = "once"}, .points = {{3, 1, 5, 5}}}};
  for (std::size_t i = 0; i < 100; ++i) {
    history.commits.push_back({fmt::format("c{:06}", i),
                               i == 60 ? kMarkedUp : fmt::format("change {}", i),
                               static_cast<std::int64_t>(i) * 86'400, 1, i == 7 ? kMarkedUp : ""});
    if (i == 7) continue;
    const double time = i < 60 ? 1000 : 1200;
    history.series[0].points.push_back({i, i % 2, i % 2 == 0 ? 2 * time : time, time, 2400});
    history.series[1].points.push_back({i, 1, 1e6, 1e6});
  }
  history.series[0].levels = {{0, 1000}, {60, 1200}};
  for (HistorySeries& series : history.series) {
    if (series.points.empty()) continue;
    series.latest = series.points.back().adjusted;
    if (series.levels.empty()) series.levels = {{0, series.latest}};
  }
  list_findings(history, {});
  return history;
}

// Thirty benchmarks of which one commit slowed all, and a later one sped up the last.
History history_of_a_team() {
  History history{.machines = {"AMD EPYC 7763 64-Core Processor, x86_64, 4 cores, 16 GiB"},
                  .commit_url = "https://example.invalid/commit/"};
  for (std::size_t i = 0; i < 100; ++i) {
    history.commits.push_back(
        {fmt::format("c{:06}", i),
         fmt::format("Transpose the right operand on the fly, part {} of many", i),
         static_cast<std::int64_t>(i) * 86'400, 1});
  }
  for (int size = 0; size < 30; ++size) {
    HistorySeries& series = history.series.emplace_back(HistorySeries{
        .id = {.name = fmt::format("{}/n:{}", size < 29 ? "gemm" : "Sort<unsigned long>", size)},
        .changes = {{20, 18, 21, 1000, 1500, 1}},
        .levels = {{0, 1000}, {20, 1500}}});
    if (size == 29) {
      series.changes.push_back({80, 80, 80, 1500, 750, 1});
      series.levels.push_back({80, 750});
    }
    for (std::size_t i = 0; i < 100; ++i) {
      series.latest = i < 20 ? 1000 : (size == 29 && i >= 80 ? 750 : 1500);
      series.points.push_back({i, 0, series.latest, series.latest});
    }
  }
  list_findings(history, {});
  return history;
}

}  // namespace

TEST_CASE("a page of 5000 checks draws, searches and sorts them in a browser") {
  if (!can_run("chromium")) return;
  Report report{.head = {kMarkedUp}, .notes = {kMarkedUp}};
  for (int i = 0; i < 4996; ++i) {
    report.checks.push_back(timed_check(fmt::format("op/{}", i), Status::kSame, 1));
  }
  report.checks.push_back(timed_check(kMarkedUp, Status::kBetter, 0.5));
  report.checks.back().detail = "it said:\n" + kMarkedUp;
  report.checks.push_back(timed_check("huge", Status::kWorse, 30));
  report.checks.push_back(timed_check("gemm", Status::kWorse, 1.1));
  report.checks.back().next = {{"to reproduce it", "flopgate check --filter gemm"}};
  report.checks.push_back({.id = report.checks.back().id,
                           .metric = Metric::kFlops,
                           .status = Status::kSame,
                           .base = Count(2200),
                           .head = Count(2200)});
  CHECK_THAT(outcome_in_browser(render_html(report), "checks_page_test.js"),
             has("flopgate: fail is as expected"));
}

TEST_CASE("a slowdown has a differential flame graph in a browser") {
  if (!can_run("chromium")) return;
  Report report{.checks = {timed_check("gemm", Status::kWorse, 2)}};
  report.checks[0].causes = {{.function = kMarkedUp, .base = 1000, .head = 3000, .share = 1}};
  report.checks[0].stacks = {{{"main", kMarkedUp}, 1000, 3000}, {{"main", "steady"}, 1000, 1000}};
  CHECK_THAT(outcome_in_browser(render_html(report), "flame_test.js"),
             has("flopgate: fail is as expected"));
}

TEST_CASE("a page of history marks each change at its commit in a browser") {
  if (!can_run("chromium")) return;
  CHECK_THAT(outcome_in_browser(history_html(history_with_a_step()), "history_page_test.js"),
             has("flopgate: history is as expected"));
}

TEST_CASE("a page of history follows links, Back, ranges and taps in a browser") {
  if (!can_run("chromium") || !can_run("python3")) return;
  CHECK_THAT(outcome_for_reader(history_html(history_of_a_team()), "history_reader_test.py"),
             has("the page is as expected"));
}

TEST_CASE("a report fits narrow windows and works by keyboard in a browser") {
  if (!can_run("chromium") || !can_run("python3")) return;
  CHECK_THAT(outcome_for_reader(render_html(report_with_long_names()), "report_reader_test.py"),
             has("the page is as expected"));
}

TEST_CASE("a page links only to http") {
  CHECK_THAT(history_html({.commit_url = "javascript:alert(1)//"}), !has("alert(1)"));
}

TEST_CASE("a page says why there is no result, without its script") {
  CHECK_THAT(render_html({.errors = {"no base"}}),
             has("flopgate: error</h1>") && has("<li>no base</li>"));
  CHECK_THAT(history_html({.errors = {"no records"}}), has("<li>no records</li>"));
}

TEST_CASE("a page of history charts memory and gated counters in a browser") {
  if (!can_run("chromium")) return;
  History history = history_with_a_step();
  history.series[1].figures = {{"peak_memory", {{0, 2e6}, {50, 2e6}, {70, 3e6}}},
                               {"counter " + std::string(kMarkedUp), {{1, 0}, {2, -0.5}}}};
  CHECK_THAT(outcome_in_browser(history_html(history), "figures_test.js"),
             has("flopgate: history is as expected"));
}
