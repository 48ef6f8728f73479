// What the reports for people say, and in which order, apart from how each format shows it.
#pragma once

#include "domain/report.hpp"
#include "render/causes.hpp"

namespace flopgate {

/// In order of urgency.
enum class Section { kErrors, kFailures, kAdvisory, kAccepted, kInconclusive, kBetter, kRest };

/// One check in words. All of it is printable; only `log` has more than one line.
struct Row {
  const Check* check = nullptr;  ///< In the report, which must outlive it.
  std::string status;
  std::string name;
  std::string metric;
  std::string base;
  std::string head;
  std::string values;    ///< "1 ms -> 2 ms", or the one that there is.
  std::string ratio;     ///< "+10.0%".
  std::string interval;  ///< "+9.3% to +10.6%".
  std::string change;    ///< The ratio with its interval.
  std::string share;     ///< Of drift: what this change did, and what came before it.
  std::string trend;     ///< A sparkline.
  std::string tolerance;
  std::string method;
  std::string detail;
  std::string log;
  /// Those that allocate more; or whose instructions moved most, in a benchmark's most urgent row.
  Strings functions;
  Strings causes;   ///< Of a slowdown. ReportView::causes says each once.
  Strings commits;  ///< Of drift: those that hold what came before this change.
  std::vector<NextStep> next;
};

struct ReportView {
  std::string summary;  ///< What follows the verdict: "2 of 30 checks failed".
  std::string caveat;   ///< Empty, or "time was not judged", which must stand in the first line.
  std::string base;
  std::string head;
  std::string reference;
  /// None is empty. The benchmarks that moved most come first, but for Section::kRest.
  std::map<Section, std::vector<Row>> sections;
  std::vector<SharedCause> causes;
  std::string rest;  ///< Sums up Section::kRest: "27 same, 1 added".
};

ReportView view_of(const Report& report);

std::string_view title_of(Section section);

/// The figures of a row, as phrases.
Strings facts_of(const Row& row);

inline constexpr const char* kDescriptionTitle = "The sides are built, run or counted differently";

inline constexpr const char* kPolicyTitle = "Policy changes, in force once merged";

/// Each as "tolerance: 5% -> 10%", behind `opening`.
Strings describe_changes(const std::vector<SettingChange>& changes, std::string_view opening = "");

/// A message as its first line and the log that follows it, both printable.
std::pair<std::string, std::string> split_message(std::string_view message);

/// A demangled name for people. A long one has <...> and (...) for its template arguments and
/// parameters; if that is not enough it loses its start, as the function's own name comes last.
std::string short_function_name(std::string_view name);

}  // namespace flopgate
