
#include <algorithm>

#include "gate/render/sample_reports.hpp"
#include "render/render.hpp"
#include "support/catch.hpp"

using namespace flopgate;

namespace {

// Deals the checks out in turn.
std::vector<ReportFile> shards_of(const Report& whole, int count) {
  std::vector<ReportFile> files;
  for (int index = 1; index <= count; ++index) {
    files.push_back({std::to_string(index) + ".json", whole});
    files.back().report.shard = Shard{index, count};
    files.back().report.checks.clear();
  }
  for (std::size_t i = 0; i < whole.checks.size(); ++i) {
    files[i % count].report.checks.push_back(whole.checks[i]);
  }
  return files;
}

std::string json_by_name(Report report) {
  std::ranges::sort(report.checks, {}, &Check::id);
  return render_json(report);
}

}  // namespace

TEST_CASE("shards in any order join to the whole, though some are empty") {
  Random random(3);
  for (int round = 0; round < 30; ++round) {
    const Report whole = random_report(random, random.between(1, 8));
    std::vector<ReportFile> files = shards_of(whole, random.between(1, 6));
    std::ranges::shuffle(files, std::mt19937(round));
    REQUIRE(json_by_name(join_reports(files)) == json_by_name(whole));
  }
}

TEST_CASE("shards that are not exactly one check are an error") {
  Report whole{.base = {"main", "aa"}, .head = {"HEAD", "bb"}, .reference = {"v1", "cc"}};
  for (const char* name : {"a", "b", "c"})
    whole.checks.push_back(timed_check(name, Status::kSame, 1));
  std::vector<ReportFile> files = shards_of(whole, 3);
  Report& last = files.back().report;
  const auto errors = [&] { return join(join_reports(files).errors, "\n"); };
  REQUIRE(errors().empty());

  SECTION("missing") {
    files.erase(files.begin() + 1);
    CHECK_THAT(errors(), has("no report of shard 2/3"));
    CHECK(join_reports(files).checks.size() == 2);
  }
  SECTION("repeated") {
    files.push_back({"again.json", last});
    CHECK_THAT(errors(), has("shard 3/3 is given twice, in 3.json and in again.json"));
  }
  SECTION("of another head") {
    last.head.commit = "dd";
    CHECK_THAT(errors(), has("head is 'bb' in one and 'dd' in the other"));
  }
  SECTION("of another base") {
    last.base.commit = "dd";
    CHECK_THAT(errors(), has("base is 'aa' in one and 'dd' in the other"));
  }
  SECTION("of another reference") {
    last.reference.commit = "dd";
    CHECK_THAT(errors(), has("another reference"));
  }
  SECTION("of another selection") {
    last.shard->selection = "--filter c";
    CHECK_THAT(errors(), has("selection is"));
  }
  SECTION("of another count") {
    last.shard->count = 4;
    CHECK_THAT(errors(), has("one of 4 shards"));
  }
  SECTION("overlapping") {
    last.checks.push_back(whole.checks.front());
    CHECK_THAT(errors(), has("a is in both 1.json and 3.json"));
  }
  SECTION("beside a whole report") {
    files.push_back({"whole.json", whole});
    CHECK_THAT(errors(), has("whole.json is a whole report"));
  }
  SECTION("all empty") {
    for (ReportFile& file : files) file.report.checks.clear();
    CHECK_THAT(errors(), has("nothing was compared"));
  }
  SECTION("one that stopped early gives its own cause alone") {
    last = {.errors = {"the build failed"}, .shard = last.shard};
    CHECK(errors() == "the build failed");
  }
}
