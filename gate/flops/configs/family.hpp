// Turns a config into a description, by its family's row.
#pragma once

#include "flops/configs/config_keys.hpp"
#include "flops/configs/model_file.hpp"

namespace flopgate {

struct FamilyConfig {
  std::string type;  ///< Of its row.
  ConfigKeys keys;
  std::map<std::string, std::string> facts;  ///< What the format's reader found out, for the rules.
  std::string path;                          ///< "text_config.", for a config inside another.
  bool are_flags = false;                    ///< The keys were written as --long-flags.
  bool has_keys_by_layer = false;
  Strings overridden;

  /// A key as the user would look for it.
  std::string spelt(std::string_view key) const {
    return printable(are_flags ? "--" + replace_all(key, "_", "-") : path + std::string(key));
  }
};

/// Throws Error for a key that is missing or wrong, and for one that may change a count and that
/// the row does not read.
ModelFile read_by_family(const FamilyConfig& config, const Workload& workload);

/// A first description of a config whose type has no row; empty if its keys give none.
std::string draft_description(const FamilyConfig& config);

}  // namespace flopgate
