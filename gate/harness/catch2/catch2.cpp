// Catch2 2 and 3. Only test cases can be selected, and only running one shows its benchmarks.
#include <bit>
#include <boost/property_tree/ptree.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <cmath>
#include <set>

#include "harness/harness.hpp"

namespace flopgate {
namespace {

using Xml = boost::property_tree::ptree;

constexpr std::size_t kDeepestXml = 200;

// Those that are not hidden, and the usual ways to hide a benchmark.
constexpr const char* kUsualTests = "~[.],[!benchmark],[benchmark]";

struct CatchReport {
  std::vector<Benchmark> benchmarks;
  // For each name: its test case, and the number in it of each benchmark of that name.
  std::map<std::string, Strings> tests;
  Strings failed;  // test cases
};

void add_benchmarks(const Xml& parent, const std::string& path, std::vector<Benchmark>& found) {
  for (const auto& [tag, node] : parent) {
    const std::string name = path + "/" + node.get("<xmlattr>.name", "");
    if (tag == "Section") add_benchmarks(node, name, found);
    if (tag != "BenchmarkResults") continue;
    const auto failure = node.get_optional<std::string>("failed.<xmlattr>.message");
    found.push_back(found_case(name, failure
                                         ? Result{.outcome = Outcome::kErrored, .message = *failure}
                                         : timed(node.get("mean.<xmlattr>.value", double{NAN}))));
    found.back().shares_launch = true;
  }
}

void add_tests(const Xml& parent, CatchReport& report) {
  for (const auto& [tag, node] : parent) {
    if (tag == "Catch" || tag == "Catch2TestRun" || tag == "Group") add_tests(node, report);
    if (tag != "TestCase") continue;
    const std::string test = node.get("<xmlattr>.name", "");
    const bool has_failed = node.get("OverallResult.<xmlattr>.success", "") != "true";
    if (has_failed) report.failed.push_back(test);
    std::vector<Benchmark> found;
    add_benchmarks(node, test, found);
    int number = 0;
    for (Benchmark& benchmark : found) {
      if (has_failed && benchmark.ran())
        benchmark.result = {.outcome = Outcome::kErrored,
                            .message = "an assertion of its test case fails"};
      Strings& place = report.tests.try_emplace(benchmark.listed_name, Strings{test}).first->second;
      place.push_back(std::to_string(++number));
    }
    append(report.benchmarks, std::move(found));
  }
}

// The parser recurses.
void refuse_deep_xml(const std::string& text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos; ++at) {
    const std::size_t end = text.find('>', at);
    if (end == std::string::npos) return;
    if (text[at + 1] == '/') {
      depth -= depth > 0 ? 1 : 0;
    } else if (std::isalpha(static_cast<unsigned char>(text[at + 1])) != 0 &&
               text[end - 1] != '/' && ++depth > kDeepestXml) {
      throw Error("its XML is nested deeper than the limit of {}", kDeepestXml);
    }
    at = end;
  }
}

CatchReport parse_catch_report(const std::string& text) {
  refuse_deep_xml(text);
  std::istringstream stream{std::string(without_byte_order_mark(text))};
  Xml xml;
  try {
    boost::property_tree::read_xml(stream, xml);
  } catch (const boost::property_tree::xml_parser_error& error) {
    throw Error("its XML is cut off or damaged, at line {}: {}", error.line(), error.message());
  }
  CatchReport report;
  add_tests(xml, report);
  return report;
}

// Whether a word after the program is neither an option nor, perhaps, an option's value.
bool selects_tests(const Command& command) {
  const Strings& words = command.arguments;
  for (std::size_t i = words.size() - 1; i > 0; --i) {
    if (words[i] == "bash" || is_program(command.folder / words[i])) return false;
    const bool may_be_a_value = words[i - 1].starts_with('-') && !contains(words[i - 1], "=");
    if (words[i].starts_with('[') || (!words[i].starts_with('-') && !may_be_a_value)) return true;
  }
  return false;
}

Command catch_command(const Program& program, const LaunchOptions& options, unsigned samples,
                      const std::string& tests) {
  Command command = program.command;
  const auto add = [&](const Strings& flag) {
    if (std::ranges::none_of(program.command.arguments,
                             [&](const std::string& own) { return contains(own, flag[0]); }))
      append(command.arguments, flag);
  };
  if (!tests.empty()) command.arguments.push_back(tests);
  append(command.arguments,
         {"--reporter", "xml", "--out", fresh_launch_file(program, options, "catch2.xml")});
  add({"--benchmark-no-analysis"});
  add({"--benchmark-samples", std::to_string(samples)});
  add({"--benchmark-warmup-time", "5"});
  command.drops_middle = true;
  // Catch2 first measures its clock, in more memory the faster that is. None of it may stay.
  if (options.purpose == Purpose::kPeak) command.environment["MALLOC_MMAP_THRESHOLD_"] = "131072";
  return command;
}

class Catch2Harness : public Harness {
 public:
  std::string_view name() const override { return "catch2"; }
  void validate(const Suite& suite) const override { validate_keys(suite, {}); }

  // Version 2 exits with its count of failed assertions, and 3 with 42.
  bool explains_status(int status) const override { return status > 0 && status < 126; }

  std::vector<Benchmark> list(Program& program) const override {
    const Command command =
        catch_command(program, {}, 1, selects_tests(program.command) ? "" : kUsualTests);
    Finished finished = run(command);
    if (!finished.ok() && !explains_status(finished.exit_status))
      finished = run_to_list(command, *this);
    CatchReport report = report_of(program, {}, finished);
    if (report.benchmarks.empty())
      throw Error(
          "ran no benchmark; select its test cases with args, and for Catch2 2 define "
          "CATCH_CONFIG_ENABLE_BENCHMARKING");
    program.selectors = std::move(report.tests);
    for (Benchmark& benchmark : report.benchmarks) benchmark.result = {};
    return report.benchmarks;
  }

  Command command(const Launch& launch) const override {
    // Catch2 makes a sample last about this long, or one call.
    double longest = 25'000;
    std::set<std::string> tests;
    for (const Benchmark* benchmark : launch.cases) {
      longest =
          std::max(longest, benchmark->ran() ? benchmark->result.runs[0].real_nanoseconds : 1e8);
      std::string escaped;
      for (const char c : launch.program().selectors.at(benchmark->listed_name)[0])
        escaped += (contains("\\,[]\"~*", {&c, 1}) ? "\\" : "") + std::string(1, c);
      tests.insert(escaped);
    }
    // About 0.1 s for each, and mostly the same number on both sides.
    const unsigned samples = std::bit_floor(static_cast<unsigned>(std::max(1e8 / longest, 4.0)));
    return catch_command(launch.program(), launch.options,
                         launch.options.purpose == Purpose::kTime ? samples : 1,
                         join({tests.begin(), tests.end()}, ","));
  }

  Launched read(const Launch& launch, const Finished& finished) const override {
    return results_for(launch, report_of(launch.program(), launch.options, finished).benchmarks);
  }

  ResultFile read_file(ResultSource source, const Suite& /*suite*/) const override {
    return {in_context(source.path.string(),
                       [&] { return parse_catch_report(source.text).benchmarks; })};
  }

  bool recognises(const ResultSource& source) const override {
    return contains(std::string_view(source.text).substr(0, 300), "<Catch");
  }

  // The compiler inlines the timer where its vtable is the usual one, so the vtable is what to
  // change.
  std::optional<LoopMarks> loop_marks(const Benchmark& benchmark) const override {
    const Strings& place = benchmark.program->selectors.at(benchmark.listed_name);
    return LoopMarks{.if_missing =
                         "without Catch2's symbols; do not strip the executable, and build it "
                         "without link-time optimisation",
                     .may_run_twice = false,
                     .counted_loop = 2,
                     .next_case = "Catch::XmlReporter::benchmarkPreparing(",
                     .case_number = std::stoi(place.at(benchmark.listed_occurrence)),
                     .timer_table = "_ZTVN5Catch9Benchmark6Detail16ChronometerModelI",
                     .seconds_before = 2};
  }

  Strings timed_functions() const override { return {"Catch::*BenchmarkFunction::model<*"}; }

  LibrarySigns library() const override {
    return {.title = "Catch2",
            .package = "catch2",
            .texts = {"*catch*BENCHMARK(\"*", "*catch*BENCHMARK_ADVANCED(*"}};
  }

 private:
  CatchReport report_of(const Program& program, const LaunchOptions& options,
                        const Finished& finished) const {
    const std::string text =
        try_read_file(launch_file(program, options, "catch2.xml")).value_or("");
    if (text.empty() && !finished.ok()) throw Error("{}", explain_failure(finished, *this));
    CatchReport report = parse_catch_report(text);
    if (!finished.ok() && report.failed.empty())
      throw Error("{}", explain_failure(finished, *this));
    return report;
  }
};

}  // namespace

const Harness& catch2_harness() {
  static const Catch2Harness harness;
  return harness;
}

}  // namespace flopgate
