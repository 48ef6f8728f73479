#include "measure/result_file.hpp"

#include <json/json.h>

#include <charconv>
#include <cmath>
#include <memory>
#include <set>
#include <tuple>

#include "text/error.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

constexpr int kDeepestJson = 100;

Json::Value parse_json(std::string_view text) {
  if (trim(text).empty()) throw Error("it is empty");
  if (contains(text.substr(0, 4), std::string_view("\0", 1))) {
    throw Error("it holds zero bytes, as UTF-16 does; save it as UTF-8");
  }
  Json::CharReaderBuilder builder;
  builder["allowSpecialFloats"] = true;
  builder["collectComments"] = false;
  builder["failIfExtra"] = true;
  builder["stackLimit"] = kDeepestJson;
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  Json::Value root;
  std::string errors;
  try {
    if (reader->parse(text.data(), text.data() + text.size(), &root, &errors)) return root;
  } catch (const Json::RuntimeError&) {
    throw Error("it is nested deeper than the limit of {}", kDeepestJson);
  }
  Strings lines = split(errors, '\n');
  lines.resize(2);
  throw Error("it is cut off or is no JSON ({}: {})", replace_all(lines[0], "* ", ""),
              last_lines(lines[1], 1));
}

LibraryVersion version_in(const Json::Value& context) {
  LibraryVersion version{};
  const Strings parts = split(replace_all(context["library_version"].asString(), "v", ""), '.');
  for (std::size_t i = 0; i < std::min(parts.size(), version.size()); ++i) {
    std::from_chars(parts[i].data(), parts[i].data() + parts[i].size(), version[i]);
  }
  return version;
}

double nanoseconds_in(const Json::Value& row, const char* key) {
  static const std::map<std::string, double> units = {
      {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto unit = units.find(lower_case(row["time_unit"].asString()));
  if (unit == units.end()) throw Error("its time_unit is none of ns, us, ms and s");
  const double time = row[key].isNumeric() ? row[key].asDouble() * unit->second : -1;
  if (!std::isfinite(time) || time < 0) throw Error("its {} is missing or is no time", key);
  return time;
}

Run run_in(const Json::Value& row) {
  static const std::set<std::string, std::less<>> not_counters = {
      "family_index", "per_family_instance_index",
      "repetitions",  "repetition_index",
      "threads",      "iterations",
      "real_time",    "cpu_time"};
  Run run{nanoseconds_in(row, "real_time"), nanoseconds_in(row, "cpu_time")};
  for (auto field = row.begin(); field != row.end(); ++field) {
    if (field->isNumeric() && !not_counters.contains(field.name())) {
      run.counters.emplace(field.name(), field->asDouble());
    }
  }
  return run;
}

// The rows of one benchmark.
struct Rows {
  std::string name;
  std::vector<const Json::Value*> repetitions;
  std::set<int> repetition_indices;
  std::map<std::string, const Json::Value*> aggregates;
};

std::vector<Rows> group_rows(const Json::Value& rows) {
  std::vector<Rows> groups;
  std::map<std::tuple<std::string, int, int>, std::size_t> latest;
  for (const Json::Value& row : rows) {
    if (!row.isObject() || !row["name"].isString()) throw Error("a row has no name");
    if (row.isMember("big_o") || (row.isMember("rms") && !row.isMember("real_time"))) continue;
    const std::string name = row.get("run_name", row["name"]).asString();
    const bool is_aggregate = row["run_type"].asString() == "aggregate";
    const std::string aggregate = row["aggregate_name"].asString();
    const Json::Value& index = row["repetition_index"];

    // Early versions have no family index: there, a row that comes again starts the next case.
    const auto [slot, is_new] = latest.try_emplace(
        {name, row["family_index"].asInt(), row["per_family_instance_index"].asInt()});
    const auto comes_again = [&](const Rows& group) {
      return is_aggregate ? group.aggregates.contains(aggregate)
                          : index.isInt() && group.repetition_indices.contains(index.asInt());
    };
    if (is_new || comes_again(groups[slot->second])) {
      slot->second = groups.size();
      groups.push_back({name});
    }
    Rows& group = groups[slot->second];
    if (is_aggregate) {
      group.aggregates[aggregate] = &row;
    } else {
      group.repetitions.push_back(&row);
      if (index.isInt()) group.repetition_indices.insert(index.asInt());
    }
  }
  return groups;
}

const Json::Value& typical_row(const Rows& rows) {
  if (!rows.repetitions.empty()) return *rows.repetitions.front();
  for (const char* name : {"median", "mean"}) {
    if (rows.aggregates.contains(name)) return *rows.aggregates.at(name);
  }
  throw Error("it has neither a repetition, a median nor a mean");
}

Result result_of(const Rows& rows) {
  const Json::Value& typical = typical_row(rows);
  Result result{.outcome = Outcome::kRan,
                .label = typical["label"].asString(),
                .threads = typical.get("threads", 1).asInt()};
  for (const Json::Value* row :
       rows.repetitions.empty() ? std::vector{&typical} : rows.repetitions) {
    // A counter may be called "skipped" too, so only the boolean counts.
    if ((*row)["error_occurred"] == true) {
      return {.outcome = Outcome::kErrored, .message = (*row)["error_message"].asString()};
    }
    if ((*row)["skipped"] == true) {
      result.outcome = Outcome::kSkipped;
      result.message = (*row)["skip_message"].asString();
    } else {
      result.runs.push_back(run_in(*row));
    }
  }
  const double count = typical["repetitions"].asDouble();
  if (rows.repetitions.empty() && count > 1 && rows.aggregates.contains("mean") &&
      rows.aggregates.contains("stddev")) {
    result.aggregate_real_time =
        summarise(nanoseconds_in(*rows.aggregates.at("mean"), "real_time"),
                  nanoseconds_in(*rows.aggregates.at("stddev"), "real_time"), count);
  }
  return result;
}

std::vector<Benchmark> benchmarks_in(const Json::Value& root) {
  if (!root.isObject() || !root["benchmarks"].isArray()) {
    throw Error("it has no list of \"benchmarks\"; write it with --benchmark_out=FILE");
  }
  const Json::Value& context = root["context"];
  if (context["dry_run"] == true || context["dry_run"] == "true") {
    throw Error("it comes from a dry run, which measures nothing");
  }
  const LibraryVersion library = version_in(context);
  std::vector<Benchmark> benchmarks;
  for (const Rows& rows : group_rows(root["benchmarks"])) {
    try {
      benchmarks.push_back({.id = {.name = printable(rows.name)},
                            .listed_name = rows.name,
                            .result = result_of(rows)});
      benchmarks.back().result.library = library;
    } catch (const Error& error) {
      throw Error("benchmark {}: {}", rows.name, error.what());
    }
  }
  number_occurrences(benchmarks);
  return benchmarks;
}

}  // namespace

std::vector<Benchmark> parse_results(std::string_view json, const std::string& file) {
  try {
    return benchmarks_in(parse_json(json));
  } catch (const Json::LogicError& error) {
    throw Error("{}: a field has the wrong type ({})", file, error.what());
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

}  // namespace flopgate
