#include "render/render.hpp"

#include "gate/render/sample_reports.hpp"
#include "support/answer.hpp"
#include "text/error.hpp"

using namespace flopgate;

namespace {

std::string report_with(const std::string& fields_of_check, const std::string& verdict = "pass") {
  return R"({"schema": 1, "verdict": ")" + verdict +
         R"(", "checks": [{"name": "a", "metric": "time", )" + fields_of_check + "}]}";
}

}  // namespace

TEST_CASE("a report that is read back renders the same in every format") {
  Random random(1);
  for (int round = 0; round < 30; ++round) {
    Report report = random_report(random, 8);
    if (round % 2 == 1) report.shard = Shard{2, 3, marked_up_text(random)};
    const Report read = parse_report(render_json(report), "r.json");
    REQUIRE(render_json(read) == render_json(report));
    REQUIRE(render_markdown(read) == render_markdown(report));
    REQUIRE(render_junit(read) == render_junit(report));
    REQUIRE(render_terminal(read, {.verbose = true}) == render_terminal(report, {.verbose = true}));
  }
}

TEST_CASE("a report of schema 1 keeps every field") {
  const std::string json = R"({
  "base": 
  {
    "commit": "0123abc",
    "description": "main"
  },
  "checks": 
  [
    {
      "base": 1000.0,
      "executable": "bench",
      "head": 1250.0,
      "interval": [ 1.24, 1.26 ],
      "metric": "drift",
      "name": "gemm",
      "occurrence": 1,
      "ratio": 1.25,
      "ratio_before": 1.2,
      "status": "worse",
      "suite": "linalg",
      "tolerance": 0.1,
      "trend": [ 1.0, 1.2 ]
    }
  ],
  "errors": [],
  "head": 
  {
    "commit": null,
    "description": "working tree"
  },
  "notes": [],
  "policy_changes": [],
  "schema": 1,
  "shard": 
  {
    "count": 2,
    "index": 1,
    "selection": ""
  },
  "strict": false,
  "verdict": "fail"
}
)";
  const std::string again = render_json(parse_report(json, "r.json"));
  CHECK(parse_json(replace_all(again, ".0,", ",")) == parse_json(replace_all(json, ".0,", ",")));
  CHECK(render_json(parse_report("\xef\xbb\xbf" + replace_all(json, "\n", "\r\n"), "r.json")) ==
        again);
}

TEST_CASE("what is no report is refused with its cause") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {" \n", "it is empty"},
      {std::string("{\0}\0", 4), "UTF-16"},
      {R"({"schema": 1, "checks": [)", "not JSON"},
      {"[]", "must be an object"},
      {R"({"benchmarks": []})", "flopgate compare"},
      {R"({"schema": 2, "checks": []})", "upgrade flopgate"},
      {std::string(100'000, '['), "nested deeper"},
      {report_with(R"("status": "fine")"), "checks[0].status must be one of"},
      {report_with(R"("status": "worse", "status": "same")"), "there only once"},
      {report_with(R"("status": "same", "base": "**1**")"), "checks[0].base must be a count"},
      {report_with(R"("status": "same", "interval": [1])"), "two numbers"},
      {report_with(R"("status": "same", "advisory": "no")"), "true or false"},
      {report_with(R"("status": "same", "next": [{"command": 1}])"), "next[0].command"}};
  for (const auto& [json, cause] : cases) {
    CHECK_THROWS_WITH(parse_report(json, "r.json"), has("r.json: ") && has(cause));
  }
}

TEST_CASE("the verdict that a file states can only make it worse") {
  const auto verdict = [](const std::string& json) { return verdict_of(parse_report(json, "r")); };
  CHECK(verdict(report_with(R"("status": "same", "of_a_later_version": 1)")) == Verdict::kPass);
  CHECK(verdict(report_with(R"("status": "worse")", "pass")) == Verdict::kFail);
  CHECK(verdict(report_with(R"("status": "same")", "fail")) == Verdict::kError);
  CHECK(verdict(R"({"schema": 1, "verdict": "pass", "checks": []})") == Verdict::kError);
}

TEST_CASE("a damaged report is refused or renders") {
  Random random(2);
  const std::string json = render_json(random_report(random, 4));
  int refused = 0;
  constexpr int kRounds = 300;
  for (int round = 0; round < kRounds; ++round) {
    std::string damaged = json;
    damaged.replace(random.between(0, static_cast<int>(json.size()) - 1), random.between(0, 3),
                    random.text("09-e\"[{,\xff\\", 3));
    try {
      const std::string markdown = render_markdown(parse_report(damaged, "r.json"));
      REQUIRE(printable_lines(markdown) + "\n" == markdown);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < kRounds));
}
