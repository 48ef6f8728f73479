#include <limits>

#include "render/render.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

// A check has 15 to 40.
constexpr std::size_t kMostValues = 5'000'000;
constexpr int kDeepestNesting = 32;
constexpr int kLargestInt = std::numeric_limits<int>::max();

void add_source(JsonWriter& json, const char* key, const Source& source) {
  json.field(key, [&] {
    json.field("description", printable(source.description));
    json.field("commit", source.commit.empty() ? std::nullopt : std::optional(source.commit));
  });
}

void add_changes(JsonWriter& json, const char* key, const std::vector<SettingChange>& changes) {
  json.objects(key, changes, [&](const SettingChange& change) {
    json.field("setting", printable(change.setting));
    json.field("base", printable(change.base)).field("head", printable(change.head));
  });
}

void add_cause(JsonWriter& json, const Cause& cause) {
  json.field("function", printable(cause.function)).field("changed", cause.changed);
  json.field("activity", name_of(cause.activity)).field("share", cause.share);
  json.field("base", cause.base).field("head", cause.head);
  json.optional_field("callee", printable(cause.callee))
      .optional_field("inlined", printable(cause.inlined));
  json.optional_field("file", printable(cause.file)).optional_field("line", cause.line);
}

void add_check(JsonWriter& json, const Check& check) {
  add_fields(json, check.id);
  json.field("metric", name_of(check.metric));
  if (check.metric == Metric::kCounter) json.field("counter", printable(check.counter));
  json.field("status", name_of(check.status)).field("base", check.base).field("head", check.head);
  json.field("ratio", check.ratio).field("interval", check.interval);
  json.optional_field("expected", check.expected)
      .optional_field("ratio_before", check.ratio_before);
  json.optional_field("tolerance", check.tolerance);
  if (!check.method.empty()) {
    json.field("method", check.method)
        .field("samples", check.samples)
        .field("seconds", check.seconds);
  }
  json.optional_field("advisory", check.advisory).optional_field("base_broken", check.base_broken);
  json.optional_field("detail", check.detail);
  if (!check.functions.empty()) {
    json.objects("functions", check.functions, [&](const FunctionChange& change) {
      json.field("name", printable(change.name))
          .field("base", change.base)
          .field("head", change.head);
    });
  }
  if (!check.commits.empty()) {
    json.objects("commits", check.commits, [&](const CommitShare& share) {
      json.field("commit", share.commit).field("subject", printable(share.subject));
      json.field("ratio", share.ratio);
    });
  }
  if (!check.causes.empty()) {
    json.objects("causes", check.causes, [&](const Cause& cause) { add_cause(json, cause); });
  }
  json.optional_field("stacks", check.stacks);
  json.optional_field("next", check.next).optional_field("trend", check.trend);
}

template <typename Enums, typename Enum = typename Enums::value_type>
Enum read_word(const JsonField& field, const Enums& all) {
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

Value read_value(const JsonField& field) {
  if (!field.is_present()) return {};
  return field.is_text() ? Value(read_count(field)) : Value(field.number());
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

Cause read_cause(const JsonField& field) {
  constexpr std::array kActivities = {Activity::kRunning, Activity::kKernel, Activity::kWaiting};
  return {.function = field["function"].line(),
          .inlined = field["inlined"].line(),
          .callee = field["callee"].line(),
          .activity = read_word(field["activity"], kActivities),
          .changed = field["changed"].flag(),
          .file = field["file"].line(),
          .line = field["line"].is_present()
                      ? static_cast<int>(field["line"].integer(0, kLargestInt))
                      : 0,
          .base = field["base"].number(),
          .head = field["head"].number(),
          .share = field["share"].number()};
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
  check.causes = field["causes"].list(read_cause);
  check.stacks = field["stacks"].list([](const JsonField& item) {
    return StackChange{item["functions"].list(&JsonField::line), item["base"].number(),
                       item["head"].number()};
  });
  check.commits = field["commits"].list([](const JsonField& item) {
    const double ratio = item["ratio"].number();
    const std::string subject = item["subject"].line();
    return CommitShare{read_source(item).commit, subject, ratio};
  });
  check.next = field["next"].list([](const JsonField& item) {
    return NextStep{item["purpose"].line(), item["command"].line()};
  });
  return check;
}

void require_known_schema(const JsonField& root) {
  if (root["benchmarks"].is_present() && !root["checks"].is_present()) {
    throw Error("it is no flopgate report; for files of results, use: flopgate compare");
  }
  if (!root["schema"].is_present() || !root["checks"].is_present()) {
    throw Error("it is no flopgate report; write one with: flopgate check --json FILE");
  }
  require_schema(root, kReportSchema);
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
    return SettingChange{item["setting"].line(), item["base"].line(), item["head"].line()};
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

std::string render_json(const Report& report) {
  JsonWriter json({.digits = 15, .indents = true});
  const std::string text = json.document([&] {
    json.field("schema", kReportSchema).field("verdict", name_of(verdict_of(report)));
    add_source(json, "base", report.base);
    add_source(json, "head", report.head);
    if (!report.reference.description.empty() || !report.reference.commit.empty())
      add_source(json, "reference", report.reference);
    if (const std::optional<Shard>& shard = report.shard) {
      json.field("shard", [&] {
        json.field("index", shard->index)
            .field("count", shard->count)
            .field("selection", printable(shard->selection));
      });
    }
    json.field("strict", report.strict).field("errors", report.errors).field("notes", report.notes);
    add_changes(json, "policy_changes", report.policy_changes);
    if (!report.description_changes.empty())
      add_changes(json, "description_changes", report.description_changes);
    json.objects("checks", report.checks, [&](const Check& check) { add_check(json, check); });
  });
  // On standard output, a CI runner would take ##[ in a name for a command.
  return replace_all(text, "##[", "##\\u005b");
}

Report parse_report(std::string_view json, const std::string& file) {
  return in_context(file, [&] {
    if (json.size() > kLargestReport)
      throw Error("it is larger than the limit of {} MiB", kLargestReport >> 20);
    return read_report(JsonDocument(json, kDeepestNesting, kMostValues).top());
  });
}

}  // namespace flopgate
