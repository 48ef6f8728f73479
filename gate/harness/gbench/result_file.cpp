#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <set>
#include <tuple>

#include "harness/gbench/gbench.hpp"
#include "harness/gbench/result_rows.hpp"
#include "harness/harness.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// A MemoryManager watches so many iterations, or all if there are fewer.
constexpr double kMemoryIterations = 16;

// Major, minor and patch. Zeros before 1.8.4, which do not say.
using LibraryVersion = std::array<int, 3>;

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

// One benchmark's figures are of no use, but the file is sound.
class BadFigure : public Error {
  using Error::Error;
};

double nanoseconds_in(const ResultRow& row, std::string_view key) {
  static const std::map<std::string, double> units = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(lower_case(row.text("time_unit")));
  if (unit == units.end()) throw Error("its time_unit is none of ns, us, ms and s");
  const double time = row.get(key, -1.0) * unit->second;
  if (!std::isfinite(time) || time < 0) throw BadFigure("its {} is missing or is no time", key);
  return time;
}

// A MemoryManager's totals are over kMemoryIterations, or over all iterations if those are fewer.
void scale_memory_totals(const ResultRow& row, Run& run) {
  const double iterations = run.iterations / std::max(row.get("threads", 1.0), 1.0);
  if (!run.counters.contains("allocs_per_iter") || iterations < 1 ||
      iterations >= kMemoryIterations || declared(row.text("name"), "iterations")) {
    return;
  }
  for (const char* total : {"total_allocated_bytes", "net_heap_growth"}) {
    if (run.counters.contains(total)) run.counters[total] *= kMemoryIterations / iterations;
  }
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
  scale_memory_totals(row, run);
  return run;
}

// The rows of one benchmark.
struct RowGroup {
  std::string_view name;
  std::pair<int, int> place;  // Of its family, and within that. Negative before 1.5.4.
  std::vector<const ResultRow*> repetitions;
  std::set<int> repetition_indices;
  std::map<std::string_view, const ResultRow*> aggregates;
};

std::vector<RowGroup> group_rows(const std::vector<ResultRow>& rows) {
  std::vector<RowGroup> groups;
  std::map<std::pair<std::pair<int, int>, std::string_view>, std::size_t> latest;
  for (const ResultRow& row : rows) {
    const std::string_view name = row.get("run_name", row.text("name"));
    const bool is_aggregate = row.text("run_type") == "aggregate";
    const std::string_view aggregate = row.text("aggregate_name");
    const int index = whole_number_in(row, "repetition_index");
    if (aggregate == "BigO" || aggregate == "RMS") continue;

    // Early versions have no family index: there, a row that comes again starts the next case.
    const std::pair place(whole_number_in(row, "family_index"),
                          whole_number_in(row, "per_family_instance_index"));
    const auto [slot, is_new] = latest.try_emplace({place, name});
    const auto comes_again = [&](const RowGroup& group) {
      return is_aggregate ? group.aggregates.contains(aggregate)
                          : group.repetition_indices.contains(index);
    };
    if (is_new || comes_again(groups[slot->second])) {
      slot->second = groups.size();
      groups.push_back({name, place});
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
  if (only_aggregates) {
    result.warning =
        "only aggregates are reported, and those can hide a repetition's error; use "
        "DisplayAggregatesOnly for ReportAggregatesOnly";
  }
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
  // An aggregate's iterations are its repetitions; recent versions leave out those that failed.
  if (const int ran = whole_number_in(typical, "iterations");
      only_aggregates && ran > 0 && ran < count) {
    return {.outcome = Outcome::kErrored,
            .message = fmt::format("{} of its {} repetitions failed, and its aggregates hide why",
                                   count - ran, count)};
  }
  if (only_aggregates && count > 1 && group.aggregates.contains("mean") &&
      group.aggregates.contains("stddev")) {
    result.aggregate_real_time =
        summarise(nanoseconds_in(*group.aggregates.at("mean"), "real_time"),
                  nanoseconds_in(*group.aggregates.at("stddev"), "real_time"), count);
  }
  return result;
}

void describe_figures(Result& result, const LibraryVersion& library) {
  // 1.9.0 stopped dividing a threaded real time by the threads, and 1.9.5 changed threaded rates.
  if (result.threads > 1) {
    result.time_scale = library < LibraryVersion{1, 9, 0} ? result.threads : 1;
    result.counter_version = static_cast<int>(library >= LibraryVersion{1, 9, 0}) +
                             static_cast<int>(library >= LibraryVersion{1, 9, 5});
  }
  if (result.runs.empty() || !result.runs[0].counters.contains("allocs_per_iter")) return;
  for (const char* counter : {"allocs_per_iter", "total_allocated_bytes", "net_heap_growth"}) {
    result.counter_spans[counter] = {kMemoryIterations, kMemoryIterations};
  }
  result.counter_spans["max_bytes_used"] = {
      std::min(result.runs[0].iterations / result.threads, kMemoryIterations), kMemoryIterations};
}

Result checked_result_of(const RowGroup& group, const std::string& file) {
  try {
    Result result = result_of(group);
    if (result.outcome != Outcome::kRan && skips_for_device(result.message)) {
      result.outcome = Outcome::kNoDevice;
    }
    return result;
  } catch (const BadFigure& error) {
    return {.outcome = Outcome::kFailed,
            .message = fmt::format("{}: benchmark {}: {}", file, group.name, error.what())};
  } catch (const Error& error) {
    throw Error("benchmark {}: {}", group.name, error.what());
  }
}

// Without a family index, cases of one name look like one case from several processes. It is taken
// for the latter if every name comes equally often, and more than twice.
bool repeats_as_a_whole(const std::vector<RowGroup>& groups) {
  std::map<std::string_view, int> counts;
  for (const RowGroup& group : groups) ++counts[group.name];
  return std::ranges::all_of(counts, [&](const auto& entry) {
    return entry.second > 2 && entry.second == counts.begin()->second;
  });
}

void add_process(Result& all, Result more) {
  if (all.outcome != Outcome::kRan) return;
  more.runs.insert(more.runs.begin(), all.runs.begin(), all.runs.end());
  more.aggregate_real_time.reset();
  all = std::move(more);
}

std::vector<Benchmark> benchmarks_in(const ResultRows& rows, const std::string& file,
                                     bool is_joined) {
  if (rows.context.get("dry_run", false) || rows.context.text("dry_run") == "true") {
    throw Error("it comes from a dry run, which measures nothing");
  }
  const LibraryVersion library = version_in(rows.context);
  const std::vector<RowGroup> groups = group_rows(rows.benchmarks);
  const bool joins_unplaced = is_joined && repeats_as_a_whole(groups);
  std::vector<Benchmark> benchmarks;
  std::map<std::pair<std::pair<int, int>, std::string_view>, std::size_t> known;
  for (const RowGroup& group : groups) {
    Result result = checked_result_of(group, file);
    describe_figures(result, library);
    const auto [slot, is_new] = known.try_emplace({group.place, group.name}, benchmarks.size());
    if (!is_new && (group.place.first >= 0 || joins_unplaced)) {
      add_process(benchmarks[slot->second].result, std::move(result));
      continue;
    }
    Benchmark& benchmark = benchmarks.emplace_back();
    benchmark.id.name = printable(group.name);
    benchmark.listed_name = group.name;
    benchmark.clock = clock_of(group.name);
    benchmark.result = std::move(result);
  }
  number_occurrences(benchmarks);
  return benchmarks;
}

// Rows leave lists out. The context, which comes first, names no processor: its caches stand in.
Strings cache_sizes(std::string_view json) {
  const std::size_t start =
      json.find('[', json.substr(0, json.find("\"benchmarks\"")).find("\"caches\""));
  if (start == std::string_view::npos) return {};
  try {
    const JsonDocument caches(json.substr(start, json.find(']', start) + 1 - start));
    return caches.top().list(
        [](const JsonField& cache) { return std::to_string(cache.number_at("size")); });
  } catch (const Error&) {
    return {};
  }
}

ResultFile read_result_file(std::string& json, const std::string& file, bool is_joined) try {
  const Strings caches = is_joined ? cache_sizes(json) : Strings();
  const ResultRows rows = parse_rows(json);
  const ResultRow& context = rows.context;
  Strings parts = {fmt::format("imported: {} CPUs", context.get("num_cpus", 0.0))};
  if (!caches.empty()) parts.push_back("caches " + join(caches, "/"));
  for (const char* key : {"library_version", "library_build_type"}) {
    if (!context.text(key).empty()) parts.emplace_back(context.text(key));
  }
  const std::string_view executable = context.text("executable");
  const double megahertz = std::round(context.get("mhz_per_cpu", 0.0) / 100) * 100;
  ResultFile read{.benchmarks = benchmarks_in(rows, file, is_joined)};
  read.executable = printable(executable.substr(executable.find_last_of("/\\") + 1));
  read.machine = printable(join(parts, ", "));
  read.machine_details = {"host " + printable(context.text("host_name")),
                          fmt::format("{} MHz", megahertz)};
  for (const auto& [key, field] : context.fields) {
    if (!is_joined) break;
    read.context[printable(key)] =
        printable(std::visit([](auto value) { return fmt::format("{}", value); }, field));
  }
  return read;
} catch (const Error& error) {
  throw Error("{}: {}", file, error.what());
}

}  // namespace

std::vector<Benchmark> parse_results(std::string json, const std::string& file) {
  return read_result_file(json, file, false).benchmarks;
}

ResultFile parse_result_file(std::string json, const std::string& file) {
  return read_result_file(json, file, true);
}

}  // namespace flopgate
