#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"

namespace flopgate {

/// One setting that differs between two commits. A value is empty where the setting is absent.
struct PolicyChange {
  std::string setting;
  std::string base;
  std::string head;
};

/// Every difference of policy, sorted by setting. Descriptions are left out.
std::vector<PolicyChange> policy_changes(const Config& base, const Config& head);

/// The same for descriptions: how each side is built, run and counted.
std::vector<PolicyChange> description_changes(const Config& base, const Config& head);

}  // namespace flopgate
