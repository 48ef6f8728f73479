// Two result files, with no repository.
#include <fmt/format.h>

#include "scenarios/support/project.hpp"

namespace {

std::string row(const std::string& name, double time, const std::string& unit = "ns",
                const std::string& more = "") {
  return fmt::format(
      R"({{"name": "{0}", "run_name": "{0}", "run_type": "iteration", "iterations": 9,
          "real_time": {1}, "cpu_time": {1}, "time_unit": "{2}"{3}}})",
      name, time, unit, more);
}

std::string results(const Strings& rows) {
  return "{\"context\": {},\n\"benchmarks\": [" + flopgate::join(rows, ",\n") + "]}\n";
}

Answer compare(const Project& project, const std::string& base, const std::string& head,
               Strings options = {}) {
  project.write("base.json", base);
  project.write("head.json", head);
  options.insert(options.begin(), {"base.json", "head.json"});
  return project.judge("compare", options);
}

}  // namespace

TEST_CASE("900 us to 1.2 ms is a third slower, on weaker evidence") {
  const Project project;
  project.shell("rm -rf .git");
  const std::string base = results({row("op", 900, "us")});
  const std::string head = results({row("op", 1.2, "ms")});
  const Answer answer = compare(project, base, head).exits(1);
  CHECK(answer.find("op")["base"].asDouble() == Approx(900'000));
  CHECK(answer.find("op")["ratio"].asDouble() == Approx(4.0 / 3));
  CHECK_THAT(answer.out, has("+33.3%") && has("weaker evidence"));
  compare(project, base, head, {"--tolerance", "40 %"}).exits(0);
  CHECK_THAT(project.flopgate({"compare", "a", "b", "--tolerance", "5"}).exits(2).err,
             has("\"5%\""));
}

TEST_CASE("zero to zero is the same and zero to five is changed with no ratio") {
  const Project project;
  const Answer answer =
      compare(project,
              results({row("a", 0, "ns", ",\"flops\": 0"), row("b", 0, "ns", ",\"flops\": 0")}),
              results({row("a", 0, "ns", ",\"flops\": 0"), row("b", 5, "ns", ",\"flops\": 5")}))
          .exits(1);
  for (const char* metric : {"time", "claimed_flops"}) {
    CHECK(answer.status_of("a", metric) == "same");
    CHECK(answer.status_of("b", metric) == "changed");
    CHECK(answer.find("b", metric)["ratio"].isNull());
  }
  CHECK_THAT(flopgate::lower_case(answer.out), !has("nan") && !has("inf"));
}

TEST_CASE("1.0 to 1.2 ns passes with a floor of half a nanosecond") {
  const Project project;
  const std::string base = results(Strings(5, row("op", 1.0)));
  const std::string head = results(Strings(5, row("op", 1.2)));
  compare(project, base, head).exits(1);
  CHECK(compare(project, base, head, {"--floor", "0.5ns"}).exits(0).status_of("op") == "same");
}

TEST_CASE("rules apply to files: a halved throughput and a renamed slowdown are worse") {
  const Project project;
  project.write("rules.toml",
                "[[rule]]\nmatch = 'copy'\ncounters.bytes_per_second.direction = 'higher'\n"
                "[[rule]]\nmatch = 'new'\nalias = 'old'");
  const std::string base =
      results({row("copy", 9, "ns", ",\"bytes_per_second\": 8e9"), row("old", 10)});
  const std::string head =
      results({row("copy", 9, "ns", ",\"bytes_per_second\": 4e9"), row("new", 13)});
  const Answer answer = compare(project, base, head, {"--config", "rules.toml"}).exits(1);
  CHECK(answer.status_of("copy", "counter") == "worse");
  CHECK(answer.status_of("new") == "worse");
  CHECK(compare(project, base, head).exits(1).status_of("old") == "removed");
}

TEST_CASE("single runs that differ a little are inconclusive") {
  const Project project;
  const std::string base = results({row("op", 100)});
  const std::string head = results({row("op", 112)});
  CHECK(compare(project, base, head).exits(0).status_of("op") == "inconclusive");
  compare(project, base, head, {"--strict"}).exits(1);
}

TEST_CASE("a result file that is cut off, nested a million deep or no result at all is named") {
  const Project project;
  const std::string good = results({row("op", 1)});
  const std::string deep = std::string(1'000'000, '[') + std::string(1'000'000, ']');
  for (const std::string& bad :
       {good.substr(0, good.size() / 2), good.substr(0, good.size() - 2), deep,
        flopgate::replace_all(good, "{},", deep + ","), std::string(), std::string("[]"),
        results({}), results({"7"}), results({row("op", -1)}), results({row("op", 1, "days")}),
        flopgate::replace_all(good, "{},", "{\"dry_run\": \"true\"},"), good + good}) {
    CAPTURE(bad.substr(0, 200));
    CHECK_THAT(compare(project, good, bad).exits(2).err, has("head.json"));
  }
  CHECK_THAT(project.flopgate({"compare", "absent.json", "base.json"}).exits(2).err,
             has("absent.json"));
}

TEST_CASE("real results with a BOM and CRLF read like clean ones") {
  const Project project;
  project.cases("op;ms=1;flops=8;repetitions=3\nsummary;ms=2;repetitions=3;aggregates_only");
  project.shell("'" SCRIPTED_BENCH "' --benchmark_min_time=0.01 --benchmark_out=real.json");
  const std::string real = project.read("real.json");
  const Json::Value clean = compare(project, real, real).exits(0).report;
  CHECK(clean["checks"].size() == 3);
  const std::string saved = "\xef\xbb\xbf" + flopgate::replace_all(real, "\n", "\r\n");
  CHECK(compare(project, saved, saved).exits(0).report == clean);
}

TEST_CASE("a report never overwrites an input") {
  const Project project;
  project.write("a.json", results({row("op", 1)}));
  project.flopgate({"compare", "a.json", "a.json", "--json", "./a.json"}).exits(2);
  CHECK(project.read("a.json") == results({row("op", 1)}));
}

TEST_CASE("names stay text in a terminal and in GitHub's Markdown") {
  const Project project;
  const std::string name = "a<int>|`b`` @team __c__ </details> \x1b[31m";
  const Answer answer = compare(project, results({row(name, 1), row(name + "2", 1)}),
                                results({row(name, 1), row(name + "2", 9)}))
                            .exits(1);
  CHECK_THAT(answer.out, !has("\x1b") && has("\\x1b[31m"));
  if (!flopgate::find_program("cmark-gfm", project.environment)) {
    WARN("TEST SKIPPED: cmark-gfm is not installed");
    return;
  }
  const std::string html = project.shell("cmark-gfm --unsafe -e table ../report.md");
  const std::string text = "<code>a&lt;int&gt;|`b`` @team __c__ &lt;/details&gt; \\x1b[31m";
  CHECK_THAT(html, has("<td>" + text + "</code></td>") && has(text + "2</code>") && !has("<int>"));
}

TEST_CASE("a base file in which nothing ran is no pass") {
  const Project project;
  const std::string errored = results({row("op", 0, "ns", ",\"error_occurred\": true")});
  CHECK_THAT(compare(project, errored, results({row("op", 1)})).exits(2).err,
             has("nothing was compared"));
}

TEST_CASE("the rows of one benchmark from several processes are its samples") {
  const std::string place = GENERATE("", R"(, "family_index": 0, "per_family_instance_index": 0)");
  const auto ten_runs = [&](double time) {
    Strings rows;
    for (int run = 0; run < 10; ++run) {
      rows.push_back(row("op", time + run, "ns", R"(, "repetition_index": 0)" + place));
    }
    return results(rows);
  };
  const Project project;
  CHECK(compare(project, ten_runs(1000), ten_runs(1200)).exits(1).find("op")["samples"] == 10);
}

TEST_CASE("a row without a time is the error of that benchmark alone, on either side") {
  const std::string bad = flopgate::replace_all(results({row("bad", 7), row("op", 1)}), ": 7",
                                                GENERATE(": NaN", ": null", ": -Infinity"));
  const std::string good = results({row("bad", 7), row("op", 1)});
  const Project project;
  for (const Answer& answer : {compare(project, good, bad), compare(project, bad, good)}) {
    CHECK(answer.exits(2).status_of("bad") == "error");
    CHECK(answer.status_of("op") == "same");
  }
}
