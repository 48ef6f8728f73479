// baselines/ on disk. docs/baselines.md gives the formats.
#pragma once

#include <optional>
#include <string>

#include "system/files.hpp"
#include "verdict/baselines.hpp"

namespace flopgate {

/// Reads the baselines of the tree at `root`; absent files are empty. Throws Error, naming file and
/// line, for a damaged file or one of a newer format. With `damage`, such a file is left out
/// instead, and that says why.
Baselines read_baselines(const fs::path& root,
                         std::map<std::string, std::string>* damage = nullptr);

inline constexpr const char* kAcceptedFile = "baselines/accepted.toml";
inline constexpr const char* kTimingsFile = "baselines/timings.toml";

inline constexpr const char* kReferenceFile = "baselines/reference.toml";

/// Only the reference for drift.
std::optional<std::string> read_reference(const fs::path& root);

/// Replaces each file whose meaning differs from `old`, atomically, and returns their paths.
Strings write_baselines(const fs::path& root, const Baselines& baselines, const Baselines& old);

}  // namespace flopgate
