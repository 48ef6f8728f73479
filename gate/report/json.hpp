#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

inline constexpr int kReportSchema = 1;

/// The whole report, in the schema that docs/reports.md gives.
std::string render_json(const Report& report);

}  // namespace flopgate
