// The [[model]] entries of flopgate.toml.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flops/workload.hpp"
#include "text/shell.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

/// The suite of every model's checks. They have no executable.
inline constexpr const char* kModelSuite = "models";

struct ModelEntry {
  std::string where;  ///< "flopgate.toml:12"
  std::string name;
  std::string config;               ///< The model's file, relative to the checkout.
  std::vector<Workload> workloads;  ///< One for each length; never empty, and no length twice.
  std::optional<std::string> claim;
  double claim_tolerance = 0.001;  ///< With `advisory`, the policy here.
  bool advisory = false;
  double timeout_seconds = 120;  ///< For one run of the claim.
};

/// The entries below the top table of flopgate.toml; throws Error with the file, line and key.
std::vector<ModelEntry> read_model_entries(const TomlTable& top);

/// {seq}, {batch}, {documents} and {config}, for the entry's claim command.
Placeholders claim_placeholders(const ModelEntry& entry, const Workload& workload);

}  // namespace flopgate
