// The entries of baselines/, apart from the files that they stand in.
#pragma once

#include <span>

#include "config/baselines.hpp"

namespace flopgate {

struct BaselineEntry {
  std::string title;    ///< What a new file that starts with it is named after.
  std::string key;      ///< The lines that tell it from all others.
  std::string values;   ///< The lines that follow.
  std::string heading;  ///< The table that it stands under, if any.

  bool operator==(const BaselineEntry&) const = default;
};

/// Takes the baselines that hold just one entry, with its table; or with null, what an empty file
/// or an empty heading means.
using TakeEntry = std::function<void(const TomlTable*, Baselines)>;

/// The entries of baselines/NAME.toml and baselines/NAME/*.toml.
struct BaselineKind {
  std::string name;
  Strings tables;
  /// Whether the first entries go to NAME.toml. Two changes that both made it would conflict.
  bool has_main_file;
  void (*read)(const TomlTable& top, const TakeEntry& take);
  /// Sorted; nothing if the baselines need no file of this kind.
  std::optional<std::vector<BaselineEntry>> (*entries)(const Baselines& baselines);
};

std::span<const BaselineKind> baseline_kinds();

/// An entry that `all` has already stays as it is.
void add_baselines(Baselines& all, Baselines more);

/// The `commit` of a table.
std::string read_reference(const TomlTable& top);

}  // namespace flopgate
