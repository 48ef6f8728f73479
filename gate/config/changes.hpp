#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "domain/report.hpp"

namespace flopgate {

/// Every difference of policy, sorted by setting. Descriptions are left out.
std::vector<SettingChange> policy_changes(const Config& base, const Config& head);

/// The same for descriptions: how each side is built, run and counted.
std::vector<SettingChange> description_changes(const Config& base, const Config& head);

}  // namespace flopgate
