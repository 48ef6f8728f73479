// The JSON of Bencher and of github-action-benchmark, which name their own fields.
#include <cmath>

#include "harness/command/mapping.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Of a rate whose unit starts like "MB/s" or "GiB/s": a tool may change it as the figure grows.
double size_of_prefix(const std::string& unit) {
  static const Pattern prefixed(
      R"(^(?<prefix>[kKMGT])(?<binary>i?)(?i:b|bit|bps|bytes|ops?|flops?|hz|elem|items|it|tok|tokens|req|samples|rows|msgs?)\b)");
  auto parts = prefixed.find(unit);
  if (parts.empty()) return 1;
  return std::pow(parts["binary"].empty() ? 1000 : 1024,
                  std::string_view(" kmgt").find(lower_case(parts["prefix"])));
}

std::optional<double> nanoseconds_in(const std::string& unit) {
  try {
    return parse_nanoseconds("1 " + (unit == "second" ? "s" : unit == "minute" ? "min" : unit));
  } catch (const Error&) {
    return std::nullopt;
  }
}

Result result_in_unit(double value, const std::string& unit) {
  const std::string slashed = replace_all(replace_all(lower_case(unit), "_", " "), " per ", "/");
  if (const auto time = nanoseconds_in(slashed.substr(0, slashed.find_first_of("/ "))))
    return timed(value * *time);
  const Strings parts = split(slashed, '/');
  std::optional<double> span;
  for (std::size_t i = 1; i < parts.size() && !span; ++i) span = nanoseconds_in(parts[i]);
  if (any_glob_matches({"*/sec*", "*hz", "fps", "qps", "rps", "*bps", "*flops"}, slashed))
    span = kNanosecondsPerSecond;
  if (span) return timed(*span / (value * size_of_prefix(unit)));
  return {.outcome = Outcome::kSkipped,
          .message = fmt::format("its unit, {}, is neither a time nor a rate", unit),
          .warning = "the unit is neither a time nor a rate, so nothing is judged"};
}

std::vector<Benchmark> read_action_entries(const OutputRows& rows) {
  std::vector<Benchmark> benchmarks;
  for (const OutputRow& row : rows) {
    if (row.find("name") == nullptr || row.find("unit") == nullptr ||
        row.find("value") == nullptr) {
      if (benchmarks.empty()) return {};
      throw Error("an entry lacks name, unit or value. It has: {}", row.shown());
    }
    benchmarks.push_back(
        found_case(*row.find("name"), result_in_unit(number_in(*row.find("value")).value_or(NAN),
                                                     std::string(trim(*row.find("unit"))))));
  }
  return benchmarks;
}

// The first version has NAME: {MEASURE: {value}}, and the second NAME: [{parameters, measures}].
Benchmark read_bencher_entry(const OutputRow& row) {
  std::string name = *row.find("key");
  std::map<std::string, double> measures;
  for (const char* figure : {"*.p50", "*.median", "*.mean", "*.value"}) {
    for (const auto& [field, value] : row.fields) {
      const auto measure =
          glob_rewrite(figure, "*", field.substr(field.starts_with("measures.") ? 9 : 0));
      if (measure && !field.starts_with("parameters."))
        measures[printable(*measure)] = number_in(value).value_or(NAN);
    }
  }
  for (const auto& [field, value] : std::map(row.fields.begin(), row.fields.end())) {
    if (field.starts_with("parameters.")) name += fmt::format("/{}:{}", field.substr(11), value);
  }
  if (measures.empty()) return {.listed_name = name};
  auto figure = measures.extract(measures.contains("latency") ? "latency" : "throughput");
  if (!figure)
    return found_case(
        name, {.outcome = Outcome::kSkipped, .message = "it has neither latency nor throughput"});
  Result result =
      timed(figure.key() == "latency" ? figure.mapped() : kNanosecondsPerSecond / figure.mapped());
  result.runs[0].counters = std::move(measures);
  return found_case(name, std::move(result));
}

}  // namespace

std::vector<Benchmark> read_interchange(const std::string& text) {
  std::vector<Benchmark> benchmarks = read_action_entries(json_rows(text, ""));
  if (!benchmarks.empty()) return benchmarks;
  for (const OutputRow& row : json_rows(text, "*")) {
    if (benchmarks.emplace_back(read_bencher_entry(row)).result.outcome != Outcome::kUnavailable)
      continue;
    if (benchmarks.size() == 1) return {};
    throw Error("an entry has no measure with a value. It has: {}", row.shown());
  }
  return benchmarks;
}

}  // namespace flopgate
