#include <fmt/format.h>

#include "history/history_builder.hpp"
#include "support/answer.hpp"
#include "support/random.hpp"
#include "text/markup.hpp"

using namespace flopgate;

namespace {

// One commit a day from 1970-01-01, each with the records that `records_at` gives.
History history_made_of(std::size_t commits,
                        const std::function<std::vector<Record>(std::size_t)>& records_at,
                        const HistoryFilter& filter = {}) {
  std::vector<HistoryCommit> line;
  for (std::size_t i = 0; i < commits; ++i) {
    line.push_back(
        {fmt::format("c{}", i), "change", static_cast<std::int64_t>(i) * kSecondsPerDay});
  }
  HistoryBuilder builder(line);
  for (std::size_t i = 0; i < commits; ++i) {
    for (const Record& record : records_at(i)) builder.add(i, record);
  }
  History history = builder.finish();
  list_findings(history, filter);
  return history;
}

RecordedBenchmark timed_at(const std::string& name, double time,
                           const std::string& executable = "bench") {
  return {.id = {"main", executable, name}, .nanoseconds = time};
}

// Twelve speed up at 40, one is ten times slower from 70, one 8% from 55, and all for 85 to 94.
History busy_history(const HistoryFilter& filter) {
  Random random(2);
  return history_made_of(
      120,
      [&](std::size_t i) {
        Record record{.machine = "m"};
        const auto add = [&](const std::string& name, double time, double noise) {
          record.benchmarks.push_back(timed_at(
              name, time * (i >= 85 && i < 95 ? 3 : 1) * std::exp(noise * random.normal())));
        };
        for (int size = 0; size < 12; ++size)
          add(fmt::format("gemm/{}", size), i >= 40 ? 66 : 100, size < 9 ? 0.01 : 0.12);
        add("lone", i >= 70 ? 1000 : 100, 0.01);
        add("slight", i >= 55 ? 108 : 100, 0.005);
        return std::vector{record};
      },
      filter);
}

std::vector<std::size_t> commits_listed(const HistoryFilter& filter) {
  std::vector<std::size_t> commits;
  for (const CommitFinding& finding : busy_history(filter).findings)
    commits.push_back(finding.commit);
  return commits;
}

}  // namespace

TEST_CASE("history ranks commits by all that they moved, and what was undone comes last") {
  const History history = busy_history({});
  using Places = std::vector<std::size_t>;
  REQUIRE(commits_listed({}) == Places{40, 70, 55, 85});
  CHECK(history.findings[0].changes.size() == 12);
  CHECK_THAT(history_terminal(history, false), has("12 faster, median -3") && has("and 7 more") &&
                                                   has("soon undone") && has("undone by c95"));
  CHECK_THAT(history_terminal(history, true), !has("more"));
  CHECK_THAT(history_markdown(history), has("---|\n| c40 `change` | 1970-02-10 | 12 faster"));

  CHECK(commits_listed({.least_size = 0.1}) == Places{40, 70, 85});
  CHECK(commits_listed({.worse_only = true, .top = 2}) == Places{70, 55});
  CHECK(commits_listed({.since = parse_day("1970-02-25"), .until = parse_day(" 1970/3/12")}) ==
        Places{70, 55});
  const Json::Value top = parse_json(history_json(busy_history({.top = 1})));
  CHECK(top["findings"].size() == 1);
  CHECK(top["benchmarks"][12]["changes"].empty());
  for (const char* bad : {"01/02/2024", "2025-02-30", "yesterday"})
    CHECK_THROWS_WITH(parse_day(bad), has("year first"));
}

TEST_CASE("a new compiler is no commit's change, and two compilers have a series each") {
  const History history = history_made_of(60, [](std::size_t i) {
    const Record gcc{.machine = "m",
                     .benchmarks = {timed_at("op", i < 45 ? 100 : 120)},
                     .toolchain = {"GCC: 12"}};
    const Record clang{.machine = "m",
                       .benchmarks = {timed_at("op", i < 30 ? 50 : 80)},
                       .toolchain = {i < 30 ? "clang 14" : "clang 18"}};
    return std::vector{gcc, clang};
  });
  REQUIRE(history.series.size() == 2);
  CHECK(history.series[0].changes.empty());
  CHECK_THAT(history_terminal(history, false),
             has("1 change by") && has("+20.0%  time  op (gcc)") &&
                 has("c30, the toolchain went from clang 14 to clang 18"));
}

TEST_CASE("a series follows its executable, but namesakes in two stay apart") {
  const History history = history_made_of(40, [](std::size_t i) {
    RecordedBenchmark moved = timed_at("moved", i < 20 ? 100 : 150, i < 20 ? "old" : "new");
    moved.counts = {{Metric::kFlops, Count(i < 20 ? 1 : 2)}};
    Record record{.machine = "m", .benchmarks = {moved, timed_at("twin", 1, "a")}};
    if (i > 5) record.benchmarks.push_back(timed_at("twin", 2, "b"));
    return std::vector{record};
  });
  REQUIRE(history.series.size() == 3);
  const HistorySeries& moved = history.series[2];
  CHECK(moved.id.executable == "new");
  CHECK(moved.changes.at(0).commit == 20);
  CHECK(moved.count_changes.at(0).commit == 20);
}

TEST_CASE("a trend and the latest time follow the ratios, and never a lone outlier") {
  const bool is_paired = GENERATE(true, false);
  const std::vector<double> wobbles = {1,     1.013, 0.99, 1.005, 0.988, 1.01, 1,
                                       0.995, 1.012, 1,    1,     1,     1,    1};
  const History history = history_made_of(14, [&](std::size_t i) {
    const double luck = i == 13 ? 1.45 : (is_paired && i % 3 == 0 ? 1.3 : 1);
    RecordedBenchmark op = timed_at("op", luck * (i < 7 ? 100 : 123));
    const double ratio = wobbles[i] * (i == 7 ? 1.23 : 1);
    if (is_paired)
      op.paired = Estimate{Finding::kSame, ratio, Interval{ratio / 1.02, ratio * 1.02}};
    return std::vector{Record{.machine = "m", .benchmarks = {op}}};
  });
  CHECK(sparkline(trend_of(history.series[0])) == "▁▁▁▁▁▁▁███████");
  CHECK(history.series[0].latest == Approx(123).epsilon(0.01));
}
