#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Where both sides were counted: gives each check that moved the functions whose instructions
/// moved most, and says so if time moved without them.
void explain_moves(const Subject& subject, std::vector<Check>& checks);

}  // namespace flopgate
