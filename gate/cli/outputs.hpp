#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "system/files.hpp"
#include "verdict/report.hpp"

namespace flopgate {

/// The options that say where a report goes, and the writing of it.
class Outputs {
 public:
  void add_options(CLI::App& command);

  /// The files asked for.
  std::vector<fs::path> files() const;

  /// Lets `judge` fill in a report, and writes it everywhere, whatever `judge` throws. The files
  /// are emptied first, so that a bad path shows at once and no old verdict outlives a crash.
  /// `inputs` are files that must not be overwritten.
  ExitStatus deliver(const std::function<void(Report&)>& judge,
                     const std::vector<fs::path>& inputs = {}) const;

 private:
  struct Format {
    std::string option;
    std::string (*render)(const Report&);
    std::optional<std::string> path;
  };

  void claim_files(const std::vector<fs::path>& inputs) const;
  void write(Report& report) const;

  std::vector<Format> formats_;
  bool strict_ = false;
  bool verbose_ = false;
};

/// Writes to standard output, and throws Error if that fails.
void print(const std::string& text);

}  // namespace flopgate
