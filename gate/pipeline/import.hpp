#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/stored_notes.hpp"

namespace flopgate {

struct ImportOptions {
  /// Google Benchmark files, or folders of COMMIT.json and COMMIT/ANY.json.
  std::vector<fs::path> paths;
  std::optional<std::string> commit;  ///< Of the files that are named directly.
  std::optional<std::string> suite;
  std::optional<std::string> machine;  ///< In place of what the files say of theirs.
};

/// Stores a record of each file, or none if one cannot be read.
void run_import(const ImportOptions& options, const Say& say);

}  // namespace flopgate
