#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "verdict/report.hpp"

namespace flopgate {

inline constexpr std::uint64_t kLargestReport = std::uint64_t{128} << 20;

/// Reads what render_json wrote, or what a stranger made to look so: throws Error, naming `file`,
/// for anything else. All text comes out printable, and every number finite. The verdict follows
/// from the checks; the one that the file states can only make it worse.
Report parse_report(std::string_view json, const std::string& file);

}  // namespace flopgate
