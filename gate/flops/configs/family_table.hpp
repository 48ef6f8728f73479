// The rows of families/*.toml, which are compiled into the program.
#pragma once

#include <map>
#include <set>

#include "flops/configs/family_rule.hpp"

namespace flopgate {

/// A row, with all that it takes from the rows that it is like.
struct Family {
  template <typename Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  ByName<FamilyRule> rules;
  ByName<FamilyRule> defaults;  ///< For keys of the config.
  ByName<FamilyRule> omitted;   ///< Defaults that hold only for a config inside another.
  ByName<FamilyRule> exports;   ///< Keys that the trainer works out, for a claim's function.
  ByName<Strings> aliases;
  Strings suspect;   ///< Globs on keys that are likely to change a count.
  Strings harmless;  ///< Globs on those among them that do not.

  /// The keys that the rules of these names may read.
  std::set<std::string> keys_read_by(const Strings& names) const;
};

/// Every type that has a row. Those of trainers are "trainer:type".
Strings family_types();

/// The row of a type, or of a part such as "_draft"; nothing if there is none.
std::optional<Family> find_family(const std::string& type);

}  // namespace flopgate
