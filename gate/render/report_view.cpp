#include "render/report_view.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "text/markup.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

Section section_of(const Check& check, bool strict) {
  if (fails_gate(check, strict)) return Section::kFailures;
  switch (check.status) {
    case Status::kError:
      return Section::kErrors;
    case Status::kWorse:
    case Status::kChanged:
    case Status::kRemoved:
      return Section::kAdvisory;
    case Status::kAccepted:
      return Section::kAccepted;
    case Status::kInconclusive:
      return Section::kInconclusive;
    case Status::kBetter:
      return Section::kBetter;
    case Status::kSame:
    case Status::kAdded:
    case Status::kSkipped:
      break;
  }
  return Section::kRest;
}

std::string format_value(const Value& value, Metric metric) {
  if (const auto* count = std::get_if<Count>(&value)) {
    if (metric != Metric::kPeakMemory) return count->digits();
    return fmt::format("{:.1f} MiB", count->to_double() / (1 << 20));
  }
  const auto* figure = std::get_if<double>(&value);
  if (figure == nullptr) return "";
  if (row_of(metric).unit == Unit::kNanoseconds) return format_nanoseconds(*figure);
  const bool reads_whole = std::abs(*figure) >= 1e4 && std::abs(*figure) < 1e9;
  return reads_whole ? fmt::format("{:.0f}", *figure) : fmt::format("{:.5g}", *figure);
}

// Where each name is found, so that only names found in several places are qualified.
using Homes = std::map<std::string_view, std::pair<const BenchmarkId*, bool>>;

Homes homes_of(const Report& report) {
  Homes homes;
  for (const Check& check : report.checks) {
    auto& [first, several] = homes.try_emplace(check.id.name, &check.id, false).first->second;
    several = several || first->suite != check.id.suite || first->executable != check.id.executable;
  }
  return homes;
}

std::string or_none(const std::string& value) {
  return value.empty() ? "none" : value;
}

void describe_change(const Check& check, Row& row) {
  row.values =
      row.base.empty() || row.base == row.head ? row.head : row.base + " -> " + or_none(row.head);
  const bool is_count = std::holds_alternative<Count>(check.head);
  if (check.ratio && !(is_count && check.base == check.head)) {
    // A count may move by very little, and still fail.
    const bool is_slight = is_count && std::abs(*check.ratio - 1) < 1;
    row.ratio =
        is_slight ? fmt::format("{:+.3g}%", (*check.ratio - 1) * 100) : format_change(*check.ratio);
  }
  row.change = row.ratio;
  if (check.interval) {
    row.interval =
        format_change(check.interval->low) + " to " + format_change(check.interval->high);
    row.change += " (" + row.interval + ")";
  }
  if (check.ratio && check.ratio_before > 0) {
    row.share = fmt::format("this change {}, before it {}",
                            format_change(*check.ratio / *check.ratio_before),
                            format_change(*check.ratio_before));
  }
}

// The benchmark that moved most comes first, and its rows stay together.
void sort_by_size_of_change(std::vector<Row>& rows) {
  std::map<BenchmarkId, double> sizes;
  for (const Row& row : rows) {
    const std::optional<double>& ratio = row.check->ratio;
    double& size = sizes[row.check->id];
    size = std::max(size, ratio > 0 ? std::abs(std::log(*ratio)) : HUGE_VAL);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [&](const Row& row) { return sizes.at(row.check->id); });
}

Row words_for(const Check& check, const Homes& homes) {
  const BenchmarkId& id = check.id;
  Row row{.check = &check,
          .status = std::string(name_of(check.status)),
          .name = id.numbered_name(),
          .metric =
              check.counter.empty() ? std::string(name_of(check.metric)) : printable(check.counter),
          .base = format_value(check.base, check.metric),
          .head = format_value(check.head, check.metric),
          .trend = sparkline(check.trend)};
  if (homes.at(id.name).second) row.name += fmt::format(" ({}, {})", id.suite, id.executable);
  row.name = printable(row.name);

  describe_change(check, row);
  if (check.tolerance && check.status != Status::kError) {
    row.tolerance = *check.tolerance == 0 ? "exact" : format_percent(*check.tolerance);
  }
  if (!check.method.empty()) {
    row.method = fmt::format("{}, {}", printable(check.method), counted(check.samples, "sample"));
  }
  std::tie(row.detail, row.log) = split_message(check.detail);
  for (const CommitShare& share : check.commits) {
    row.commits.push_back(fmt::format("{} in {:.10} {}", format_change(share.ratio), share.commit,
                                      shortened(share.subject, 100)));
  }
  (check.metric == Metric::kTime ? row.causes : row.functions) = cause_lines(check);
  for (const NextStep& step : check.next) {
    row.next.push_back({printable(step.purpose), printable(step.command)});
  }
  return row;
}

Strings function_lines(const Check& check) {
  Strings lines;
  for (const auto& [name, base, head] : check.functions) {
    lines.push_back(fmt::format("{:+.0f} instructions ({} -> {}) in {}",
                                head.to_double() - base.to_double(), base.digits(), head.digits(),
                                short_function_name(name)));
  }
  return lines;
}

std::string summary_of(const Report& report, const ReportView& view) {
  const auto size = [&](Section section) {
    return view.sections.contains(section) ? view.sections.at(section).size() : 0;
  };
  const std::string checks = counted(report.checks.size(), "check");
  const std::size_t errors = report.errors.size() + size(Section::kErrors);
  Strings parts;
  if (errors > 0) parts.push_back("could not judge: " + counted(errors, "error"));
  if (size(Section::kFailures) > 0) {
    parts.push_back(fmt::format("{} of {} failed", size(Section::kFailures), checks));
  }
  if (parts.empty()) parts.push_back(checks + ", none failed");
  for (const Section section :
       {Section::kAdvisory, Section::kAccepted, Section::kInconclusive, Section::kBetter}) {
    if (size(section) > 0) {
      parts.push_back(fmt::format("{} {}", size(section), lower_case(title_of(section))));
    }
  }
  if (!view.caveat.empty()) parts.push_back(view.caveat);
  if (!report.shard) return join(parts, ", ");
  return fmt::format("shard {}/{}: {}", report.shard->index, report.shard->count,
                     join(parts, ", "));
}

std::string caveat_of(const Report& report) {
  std::size_t timed = 0;
  std::size_t untimed = 0;
  for (const Check& check : report.checks) {
    if (check.metric == Metric::kTime) ++(check.base_broken ? untimed : timed);
  }
  if (untimed == 0) return "";
  return "time was not judged" + (timed > 0 ? " for " + counted(untimed, "benchmark") : "");
}

std::string describe_source(const Source& source) {
  if (source.description.empty()) return source.commit.substr(0, 7);
  const bool is_named = source.commit.empty() || source.commit.starts_with(source.description);
  return printable(is_named ? source.description
                            : fmt::format("{} ({:.7})", source.description, source.commit));
}

constexpr std::size_t kLongestFunctionName = 100;

// One character, or a name in which brackets open and close nothing.
std::string_view first_token_of(std::string_view name) {
  for (const std::string_view token :
       {"(anonymous namespace)", "operator<=>", "operator<<", "operator<", "operator>>",
        "operator>", "operator->", "()"}) {
    if (name.starts_with(token)) return token;
  }
  return name.substr(0, 1);
}

std::string without_arguments(std::string_view name) {
  std::string result;
  int depth = 0;
  while (!name.empty()) {
    const std::string_view token = first_token_of(name);
    name.remove_prefix(token.size());
    if (depth > 0 && (token == ">" || token == ")")) --depth;
    if (depth == 0) result += token;
    if ((token == "<" || token == "(") && depth++ == 0) result += "...";
  }
  return result;
}

}  // namespace

ReportView view_of(const Report& report) {
  ReportView view{.caveat = caveat_of(report),
                  .base = describe_source(report.base),
                  .head = describe_source(report.head),
                  .reference = describe_source(report.reference),
                  .causes = shared_causes(report)};
  const Homes homes = homes_of(report);
  std::map<Status, std::size_t> rest;
  for (const Check& check : report.checks) {
    const Section section = section_of(check, report.strict);
    view.sections[section].push_back(words_for(check, homes));
    if (section == Section::kRest) ++rest[check.status];
  }
  std::set<BenchmarkId> explained;
  for (auto& [section, rows] : view.sections) {
    if (section != Section::kRest) sort_by_size_of_change(rows);
    for (Row& row : rows) {
      const Check& check = *row.check;
      if (check.functions.empty() || !explained.insert(check.id).second) continue;
      row.functions = function_lines(check);
    }
  }
  Strings parts;
  for (const auto& [status, count] : rest) {
    parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  view.rest = join(parts, ", ");
  view.summary = summary_of(report, view);
  return view;
}

std::string_view title_of(Section section) {
  constexpr std::array kTitles = {"Errors",       "Failures", "Advisory", "Accepted",
                                  "Inconclusive", "Better",   "The rest"};
  return kTitles.at(static_cast<std::size_t>(section));
}

Strings facts_of(const Row& row) {
  Strings facts = {row.share, row.values, row.share.empty() ? row.change : "in all " + row.change,
                   row.tolerance.empty() ? "" : "tolerance " + row.tolerance, row.method};
  std::erase(facts, "");
  return facts;
}

Strings describe_changes(const std::vector<SettingChange>& changes, std::string_view opening) {
  Strings lines;
  for (const auto& [setting, base, head] : changes) {
    lines.push_back(
        printable(fmt::format("{}{}: {} -> {}", opening, setting, or_none(base), or_none(head))));
  }
  return lines;
}

std::pair<std::string, std::string> split_message(std::string_view message) {
  const std::size_t end = std::min(message.find('\n'), message.size());
  return {printable(message.substr(0, end)),
          printable_lines(message.substr(std::min(end + 1, message.size())))};
}

std::string short_function_name(std::string_view name) {
  if (name.size() <= kLongestFunctionName) return printable(name);
  std::string plain = printable(without_arguments(name));
  if (plain.size() <= kLongestFunctionName) return plain;
  const std::size_t cut = plain.size() - kLongestFunctionName;
  const std::size_t scope = plain.find("::", cut);
  return "..." + printable(plain.substr(scope == std::string::npos ? cut : scope));
}

}  // namespace flopgate
