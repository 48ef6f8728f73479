#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

/// One self-contained page with every check, each interval drawn against its tolerance.
std::string render_html(const Report& report);

}  // namespace flopgate
