// What a checkout says of itself: its config and its baselines.
#pragma once

#include <functional>
#include <string>

#include "system/files.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Reads a flopgate.toml from disk; messages call it `name`.
Config read_config(const fs::path& path, const std::string& name);

/// Throws Error if the config is missing, checks nothing, or either is damaged.
Side read_head(const fs::path& checkout);

/// A config that is missing or damaged is replaced by `spare`'s, and damaged baselines are left
/// out, so that a broken base can be fixed. `notes` say so.
Side read_base(const fs::path& checkout, const std::string& commit, const Side& head,
               const std::function<std::optional<Config>()>& spare, Strings& notes);

}  // namespace flopgate
