#include "report/json.hpp"

#include <json/json.h>

#include <cmath>

#include "text/printable.hpp"

namespace flopgate {
namespace {

Json::Value to_json(double figure) {
  return std::isfinite(figure) ? figure : Json::Value();
}

Json::Value to_json(const Value& value) {
  if (const auto* count = std::get_if<Count>(&value)) return count->digits();
  if (const auto* figure = std::get_if<double>(&value)) return to_json(*figure);
  return {};
}

Json::Value to_json(const std::string& message) {
  return printable_lines(message);
}

Json::Value to_json(const Source& source) {
  Json::Value json;
  json["description"] = printable(source.description);
  json["commit"] = source.commit.empty() ? Json::Value() : source.commit;
  return json;
}

Json::Value to_json(const PolicyChange& change) {
  Json::Value json;
  json["setting"] = printable(change.setting);
  json["base"] = printable(change.base);
  json["head"] = printable(change.head);
  return json;
}

Json::Value to_json(const NextStep& step) {
  Json::Value json;
  json["purpose"] = step.purpose;
  json["command"] = printable(step.command);
  return json;
}

Json::Value to_json(const FunctionChange& change) {
  Json::Value json;
  json["name"] = printable(change.name);
  json["base"] = change.base.digits();
  json["head"] = change.head.digits();
  return json;
}

template <typename Item>
Json::Value to_json(const std::vector<Item>& items) {
  Json::Value json(Json::arrayValue);
  for (const Item& item : items) json.append(to_json(item));
  return json;
}

Json::Value to_json(const Check& check) {
  Json::Value json;
  json["suite"] = check.id.suite;
  json["executable"] = check.id.executable;
  json["name"] = check.id.name;
  json["occurrence"] = check.id.occurrence;
  json["metric"] = std::string(name_of(check.metric));
  json["status"] = std::string(name_of(check.status));
  json["base"] = to_json(check.base);
  json["head"] = to_json(check.head);
  json["ratio"] = check.ratio ? to_json(*check.ratio) : Json::Value();
  Json::Value& interval = json["interval"];
  if (check.interval) {
    interval.append(check.interval->low);
    interval.append(check.interval->high);
  }
  if (check.metric == Metric::kCounter) json["counter"] = printable(check.counter);
  if (check.expected) json["expected"] = check.expected->digits();
  if (check.ratio_before) json["ratio_before"] = to_json(*check.ratio_before);
  if (check.tolerance) json["tolerance"] = *check.tolerance;
  if (!check.method.empty()) {
    json["method"] = check.method;
    json["samples"] = Json::UInt64{check.samples};
    json["seconds"] = check.seconds;
  }
  if (check.advisory) json["advisory"] = true;
  if (check.base_broken) json["base_broken"] = true;
  if (!check.detail.empty()) json["detail"] = to_json(check.detail);
  if (!check.functions.empty()) json["functions"] = to_json(check.functions);
  if (!check.next.empty()) json["next"] = to_json(check.next);
  if (!check.trend.empty()) json["trend"] = to_json(check.trend);
  return json;
}

}  // namespace

std::string render_json(const Report& report) {
  Json::Value json;
  json["schema"] = kReportSchema;
  json["verdict"] = std::string(name_of(verdict_of(report)));
  json["base"] = to_json(report.base);
  json["head"] = to_json(report.head);
  if (!report.reference.description.empty() || !report.reference.commit.empty()) {
    json["reference"] = to_json(report.reference);
  }
  if (report.shard) {
    json["shard"]["index"] = report.shard->index;
    json["shard"]["count"] = report.shard->count;
    json["shard"]["selection"] = printable(report.shard->selection);
  }
  json["strict"] = report.strict;
  json["errors"] = to_json(report.errors);
  json["notes"] = to_json(report.notes);
  json["policy_changes"] = to_json(report.policy_changes);
  if (!report.description_changes.empty()) {
    json["description_changes"] = to_json(report.description_changes);
  }
  Json::Value& checks = json["checks"] = Json::arrayValue;
  for (const Check& check : report.checks) checks.append(to_json(check));

  Json::StreamWriterBuilder writer;
  writer["indentation"] = "  ";
  writer["commentStyle"] = "None";
  writer["enableYAMLCompatibility"] = true;  // no space before a colon
  writer["emitUTF8"] = true;
  writer["precision"] = 15;
  // On standard output, a CI runner would take ##[ in a name for a command.
  return replace_all(Json::writeString(writer, json), "##[", "##\\u005b") + "\n";
}

}  // namespace flopgate
