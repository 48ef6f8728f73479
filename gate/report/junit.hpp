#pragma once

#include <string>
#include <vector>

#include "verdict/report.hpp"

namespace flopgate {

struct JunitCase {
  enum class Result { kPassed, kFailed, kError, kSkipped };

  std::string suite;
  std::string name;
  Result result = Result::kPassed;
  std::string message;  ///< One line.
  std::string text;
  double seconds = 0;
};

/// JUnit XML, with the suites in the order of their names.
std::string render_junit(const std::vector<JunitCase>& cases);

/// A case for each check and one for the run. It holds an error where the exit status is 2, and
/// otherwise a failure exactly where it is 1.
std::string render_junit(const Report& report);

}  // namespace flopgate
