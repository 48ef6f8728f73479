#include "measure/result_file.hpp"

#include <charconv>
#include <cmath>
#include <set>
#include <tuple>

#include "measure/missing_device.hpp"
#include "measure/result_rows.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

LibraryVersion version_in(const ResultRow& context) {
  LibraryVersion version{};
  const Strings parts = split(replace_all(context.text("library_version"), "v", ""), '.');
  for (std::size_t i = 0; i < std::min(parts.size(), version.size()); ++i) {
    std::from_chars(parts[i].data(), parts[i].data() + parts[i].size(), version[i]);
  }
  return version;
}

// An index or a count of the row's own, or -1.
int whole_number_in(const ResultRow& row, std::string_view key) {
  const double number = row.get(key, -1.0);
  return number >= 0 && number < 1e9 ? static_cast<int>(number) : -1;
}

double nanoseconds_in(const ResultRow& row, std::string_view key) {
  static const std::map<std::string, double> units = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(lower_case(row.text("time_unit")));
  if (unit == units.end()) throw Error("its time_unit is none of ns, us, ms and s");
  const double time = row.get(key, -1.0) * unit->second;
  if (!std::isfinite(time) || time < 0) throw Error("its {} is missing or is no time", key);
  return time;
}

Run run_in(const ResultRow& row) {
  static const std::set<std::string_view> not_counters = {
      "family_index", "per_family_instance_index",
      "repetitions",  "repetition_index",
      "threads",      "iterations",
      "real_time",    "cpu_time"};
  Run run{nanoseconds_in(row, "real_time"), nanoseconds_in(row, "cpu_time")};
  if (row.text("run_type") != "aggregate") run.iterations = row.get("iterations", 0.0);
  for (const auto& [name, field] : row.fields) {
    if (std::holds_alternative<double>(field) && !not_counters.contains(name)) {
      run.counters.emplace(name, std::get<double>(field));
    }
  }
  return run;
}

// The rows of one benchmark.
struct RowGroup {
  std::string_view name;
  std::vector<const ResultRow*> repetitions;
  std::set<int> repetition_indices;
  std::map<std::string_view, const ResultRow*> aggregates;
};

std::vector<RowGroup> group_rows(const std::vector<ResultRow>& rows) {
  std::vector<RowGroup> groups;
  std::map<std::tuple<int, int, std::string_view>, std::size_t> latest;
  for (const ResultRow& row : rows) {
    const std::string_view name = row.get("run_name", row.text("name"));
    const bool is_aggregate = row.text("run_type") == "aggregate";
    const std::string_view aggregate = row.text("aggregate_name");
    const int index = whole_number_in(row, "repetition_index");
    if (aggregate == "BigO" || aggregate == "RMS") continue;

    // Early versions have no family index: there, a row that comes again starts the next case.
    const auto [slot, is_new] =
        latest.try_emplace({whole_number_in(row, "family_index"),
                            whole_number_in(row, "per_family_instance_index"), name});
    const auto comes_again = [&](const RowGroup& group) {
      return is_aggregate ? group.aggregates.contains(aggregate)
                          : group.repetition_indices.contains(index);
    };
    if (is_new || comes_again(groups[slot->second])) {
      slot->second = groups.size();
      groups.push_back({name});
    }
    RowGroup& group = groups[slot->second];
    if (is_aggregate) {
      group.aggregates[aggregate] = &row;
    } else {
      group.repetitions.push_back(&row);
      if (index >= 0) group.repetition_indices.insert(index);
    }
  }
  return groups;
}

const ResultRow& typical_row(const RowGroup& group) {
  if (!group.repetitions.empty()) return *group.repetitions.front();
  for (const char* name : {"median", "mean"}) {
    if (group.aggregates.contains(name)) return *group.aggregates.at(name);
  }
  throw Error("it has neither a repetition, a median nor a mean");
}

Result result_of(const RowGroup& group) {
  const ResultRow& typical = typical_row(group);
  const bool only_aggregates = group.repetitions.empty();
  Result result{.outcome = Outcome::kRan,
                .label = std::string(typical.text("label")),
                .threads = std::max(whole_number_in(typical, "threads"), 1)};
  for (const ResultRow* row : only_aggregates ? std::vector{&typical} : group.repetitions) {
    if (row->get("error_occurred", false)) {
      return {.outcome = Outcome::kErrored, .message = std::string(row->text("error_message"))};
    }
    if (row->get("skipped", false)) {
      result.outcome = Outcome::kSkipped;
      result.message = row->text("skip_message");
    } else {
      result.runs.push_back(run_in(*row));
    }
  }
  const int count = whole_number_in(typical, "repetitions");
  if (only_aggregates && count > 1 && group.aggregates.contains("mean") &&
      group.aggregates.contains("stddev")) {
    result.aggregate_real_time =
        summarise(nanoseconds_in(*group.aggregates.at("mean"), "real_time"),
                  nanoseconds_in(*group.aggregates.at("stddev"), "real_time"), count);
  }
  return result;
}

std::vector<Benchmark> benchmarks_in(const ResultRows& rows) {
  if (rows.context.get("dry_run", false) || rows.context.text("dry_run") == "true") {
    throw Error("it comes from a dry run, which measures nothing");
  }
  const LibraryVersion library = version_in(rows.context);
  std::vector<Benchmark> benchmarks;
  for (const RowGroup& group : group_rows(rows.benchmarks)) {
    try {
      // Not in nested braces: GCC 12 would destroy it twice when a later field throws.
      BenchmarkId id{.name = printable(group.name)};
      benchmarks.push_back({.id = std::move(id),
                            .listed_name = std::string(group.name),
                            .result = result_of(group)});
      Result& result = benchmarks.back().result;
      result.library = library;
      if (result.outcome != Outcome::kRan && skips_for_device(result.message)) {
        result.outcome = Outcome::kNoDevice;
      }
    } catch (const Error& error) {
      throw Error("benchmark {}: {}", group.name, error.what());
    }
  }
  number_occurrences(benchmarks);
  return benchmarks;
}

}  // namespace

std::vector<Benchmark> parse_results(std::string json, const std::string& file) {
  try {
    return benchmarks_in(parse_rows(json));
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

}  // namespace flopgate
