#include "domain/report.hpp"

#include <algorithm>
#include <array>

namespace flopgate {
namespace {

std::string reason_for_no_comparison(const std::vector<Check>& checks) {
  if (checks.empty()) return "no benchmark is selected; see the suites' include and exclude";
  if (std::ranges::all_of(checks, [](const Check& c) { return c.status == Status::kSkipped; })) {
    return "every benchmark was skipped; the first says: " + checks.front().detail;
  }
  if (std::ranges::all_of(checks, [](const Check& c) {
        return (c.metric == Metric::kFlops || c.metric == Metric::kModelSize) &&
               c.id.executable.empty();
      })) {
    return "every model is new or gone; store the counts with: flopgate accept";
  }
  return "no benchmark ran on both sides; if they were renamed, give them a rule with an alias";
}

}  // namespace

bool fails_gate(const Check& check, bool strict) {
  if (check.advisory) return false;
  if (check.status == Status::kInconclusive) return strict && !check.base_broken;
  return check.status == Status::kWorse || check.status == Status::kChanged ||
         check.status == Status::kRemoved;
}

void require_a_comparison(Report& report, bool broken_base_counts) {
  const auto compares_nothing = [&](const Check& check) {
    if (check.base_broken && !broken_base_counts) return true;
    const bool is_gone = check.status == Status::kAccepted && check.head == Value();
    return is_gone || check.status == Status::kAdded || check.status == Status::kSkipped;
  };
  if (!report.shard && std::ranges::all_of(report.checks, compares_nothing)) {
    report.errors.push_back("nothing was compared: " + reason_for_no_comparison(report.checks));
  }
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](auto holds) { return std::ranges::any_of(report.checks, holds); };
  if (!report.errors.empty() || any([](const Check& c) { return c.status == Status::kError; })) {
    return Verdict::kError;
  }
  return any([&](const Check& c) { return fails_gate(c, report.strict); }) ? Verdict::kFail
                                                                           : Verdict::kPass;
}

std::string_view name_of(Status status) {
  constexpr std::array kNames = {"same",  "better",  "worse",   "changed",  "inconclusive",
                                 "added", "removed", "skipped", "accepted", "error"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames = {"pass", "fail", "error"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Activity activity) {
  constexpr std::array kNames = {"running", "kernel", "waiting"};
  return kNames.at(static_cast<std::size_t>(activity));
}

void write_json(JsonWriter& json, const Count& count) {
  json.put_text(count.digits());
}

void write_json(JsonWriter& json, const Interval& interval) {
  json.put(std::array{interval.low, interval.high});
}

void write_json(JsonWriter& json, const Value& value) {
  if (const auto* count = std::get_if<Count>(&value)) return json.put(*count);
  value == Value() ? json.put_literal("null") : json.put(std::get<double>(value));
}

void write_json(JsonWriter& json, const NextStep& step) {
  json.put([&] { json.field("purpose", step.purpose).field("command", printable(step.command)); });
}

void write_json(JsonWriter& json, const StackChange& stack) {
  json.put([&] {
    json.field("functions", stack.functions).field("base", stack.base).field("head", stack.head);
  });
}

Count read_count(const JsonField& json) {
  const std::optional<Count> count = Count::parse(json.text());
  if (!count) json.refuse("a count in decimal digits");
  return *count;
}

void add_fields(JsonWriter& json, const BenchmarkId& id) {
  json.field("suite", id.suite).field("executable", id.executable);
  json.field("name", id.name).field("occurrence", id.occurrence);
}

}  // namespace flopgate
