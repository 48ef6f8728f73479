// What the reports for people say, and in which order, apart from how each format shows it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "verdict/report.hpp"

namespace flopgate {

/// In order of urgency.
enum class Section { kErrors, kFailures, kAdvisory, kAccepted, kInconclusive, kBetter, kRest };

/// One check in words. All of it is printable; only `log` has more than one line.
struct Row {
  std::string status;
  std::string name;
  std::string metric;
  std::string base;
  std::string head;
  std::string change;  ///< With its interval.
  std::string tolerance;
  std::string method;
  std::string detail;
  std::string log;
  Strings functions;  ///< Those whose instructions moved most, once for a benchmark in a section.
  std::vector<NextStep> next;
};

struct Outline {
  std::string summary;  ///< What follows the verdict: "2 of 30 checks failed".
  std::string base;
  std::string head;
  std::map<Section, std::vector<Row>> sections;  ///< None is empty.
  std::string rest;                              ///< Sums up Section::kRest: "27 same, 1 added".
};

Outline outline_of(const Report& report);

std::string_view title_of(Section section);

/// A message as its first line and the log that follows it, both printable.
std::pair<std::string, std::string> split_message(std::string_view message);

}  // namespace flopgate
