#pragma once

#include <vector>

#include "verdict/subject.hpp"

namespace flopgate {

/// A note for each suite and rule that covers none of the subjects, which is often a typo.
Strings idle_settings(const std::vector<Subject>& subjects, const Config& config);

}  // namespace flopgate
