#include "report/parse_report.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "report/json.hpp"
#include "report/json_field.hpp"
#include "text/error.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

// A parsed value takes about 100 bytes, however short its text. A check has 15 to 40.
constexpr std::ptrdiff_t kMostValues = 5'000'000;
constexpr int kDeepestNesting = 32;
constexpr int kLargestInt = std::numeric_limits<int>::max();

Json::Value parse_document(std::string_view json) {
  if (json.size() > kLargestReport) {
    throw Error("it is larger than the limit of {} MiB", kLargestReport >> 20);
  }
  if (std::ranges::count_if(json, [](char c) { return c == ',' || c == '[' || c == '{'; }) >
      kMostValues) {
    throw Error("it holds more than the limit of {} values", kMostValues);
  }
  if (trim(json).empty())
    throw Error("it is empty: the command that was to write it did not finish");
  if (json.find('\0') != std::string_view::npos) {
    throw Error("it holds zero bytes, as UTF-16 and archives do; a report is JSON in UTF-8");
  }
  Json::CharReaderBuilder builder;
  Json::CharReaderBuilder::strictMode(&builder.settings_);
  builder["stackLimit"] = kDeepestNesting;
  builder["skipBom"] = true;
  const std::unique_ptr<Json::CharReader> reader(builder.newCharReader());
  Json::Value document;
  std::string fault;
  try {
    if (reader->parse(json.data(), json.data() + json.size(), &document, &fault)) return document;
  } catch (const Json::Exception&) {
    throw Error("it is nested deeper than the limit of {} levels", kDeepestNesting);
  }
  const std::string one_line = replace_all(replace_all(trim(fault), "\n ", ":"), "* ", "");
  throw Error("it is not JSON: {}",
              printable(one_line.substr(0, std::min<std::size_t>(one_line.find('\n'), 200))));
}

template <typename Enum, std::size_t kSize>
Enum read_word(const JsonField& field, const std::array<Enum, kSize>& all) {
  const std::string word = field.line();
  for (const Enum candidate : all) {
    if (name_of(candidate) == word) return candidate;
  }
  Strings names;
  for (const Enum candidate : all) names.emplace_back(name_of(candidate));
  field.refuse("one of " + join(names, ", "));
}

std::optional<double> read_optional_number(const JsonField& field) {
  return field.is_present() ? std::optional(field.number()) : std::nullopt;
}

Count read_count(const JsonField& field) {
  const std::optional<Count> count = Count::parse(field.line());
  if (!count) field.refuse("a count in decimal digits");
  return *count;
}

Value read_value(const JsonField& field) {
  if (!field.is_present()) return {};
  return field.value().isString() ? Value(read_count(field)) : Value(field.number());
}

std::optional<Interval> read_interval(const JsonField& field) {
  if (!field.is_present()) return std::nullopt;
  const std::vector<double> ends = field.list(&JsonField::number);
  if (ends.size() != 2) field.refuse("two numbers");
  return Interval{ends[0], ends[1]};
}

Source read_source(const JsonField& field) {
  Source source{field["description"].line(), field["commit"].line()};
  if (source.commit.size() > 64 ||
      source.commit.find_first_not_of("0123456789abcdef") != std::string::npos) {
    field["commit"].refuse("a commit id");
  }
  return source;
}

std::optional<Shard> read_shard(const JsonField& field) {
  if (!field.is_present()) return std::nullopt;
  const auto count = static_cast<int>(field["count"].integer(1, kMostShards));
  return Shard{static_cast<int>(field["index"].integer(1, count)), count,
               field["selection"].line()};
}

Check read_check(const JsonField& field) {
  if (!field["name"].is_present()) field["name"].refuse("a string");
  // Not in nested braces: GCC 12 would destroy it twice when a later field throws.
  BenchmarkId id{field["suite"].line(), field["executable"].line(), field["name"].line()};
  Check check{.id = std::move(id),
              .metric = read_word(field["metric"], kMetrics),
              .counter = field["counter"].line(),
              .status = read_word(field["status"], kStatuses),
              .base = read_value(field["base"]),
              .head = read_value(field["head"]),
              .ratio = read_optional_number(field["ratio"]),
              .interval = read_interval(field["interval"]),
              .ratio_before = read_optional_number(field["ratio_before"]),
              .tolerance = read_optional_number(field["tolerance"]),
              .method = field["method"].line(),
              .seconds = read_optional_number(field["seconds"]).value_or(0),
              .advisory = field["advisory"].flag(),
              .base_broken = field["base_broken"].flag(),
              .detail = field["detail"].lines(),
              .trend = field["trend"].list(&JsonField::number)};
  if (field["occurrence"].is_present()) {
    check.id.occurrence = static_cast<int>(field["occurrence"].integer(1, kLargestInt));
  }
  if (field["samples"].is_present()) check.samples = field["samples"].integer(0, kLargestInt);
  if (field["expected"].is_present()) check.expected = read_count(field["expected"]);
  check.functions = field["functions"].list([](const JsonField& item) {
    return FunctionChange{item["name"].line(), read_count(item["base"]), read_count(item["head"])};
  });
  check.next = field["next"].list([](const JsonField& item) {
    return NextStep{item["purpose"].line(), item["command"].line()};
  });
  return check;
}

void require_known_schema(const JsonField& root) {
  if (root["benchmarks"].is_present() && !root["checks"].is_present()) {
    throw Error("it is no flopgate report; for Google Benchmark's files, use: flopgate compare");
  }
  if (!root["schema"].is_present() || !root["checks"].is_present()) {
    throw Error("it is no flopgate report; write one with: flopgate check --json FILE");
  }
  const std::int64_t schema = root["schema"].integer(1, kLargestInt);
  if (schema > kReportSchema) {
    throw Error("it has schema {}, and this flopgate reads {}; upgrade flopgate", schema,
                kReportSchema);
  }
}

Report read_report(const JsonField& root) {
  require_known_schema(root);
  Report report{.base = read_source(root["base"]),
                .head = read_source(root["head"]),
                .strict = root["strict"].flag(),
                .errors = root["errors"].list(&JsonField::lines),
                .notes = root["notes"].list(&JsonField::lines),
                .checks = root["checks"].list(read_check),
                .reference = read_source(root["reference"]),
                .shard = read_shard(root["shard"])};
  const auto read_change = [](const JsonField& item) {
    return PolicyChange{item["setting"].line(), item["base"].line(), item["head"].line()};
  };
  report.policy_changes = root["policy_changes"].list(read_change);
  report.description_changes = root["description_changes"].list(read_change);
  if (report.errors.empty()) require_a_comparison(report);
  // A later version may fail a change for a reason that this one does not know.
  const Verdict stated =
      read_word(root["verdict"], std::array{Verdict::kPass, Verdict::kFail, Verdict::kError});
  if (stated > verdict_of(report)) {
    report.errors.push_back(fmt::format(
        "the report's verdict is \"{}\", but its checks do not show why", name_of(stated)));
  }
  return report;
}

}  // namespace

Report parse_report(std::string_view json, const std::string& file) {
  try {
    const Json::Value document = parse_document(json);
    return read_report(JsonField(document));
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

}  // namespace flopgate
