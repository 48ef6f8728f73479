// Where the linker puts a function can change its speed by tens of percents. So each round of
// sampling runs both sides in a new layout.
#pragma once

#include <memory>

#include "evidence/evidence.hpp"

namespace flopgate {

/// What the files that a benchmark runs show, before any launch.
struct CodeStudy {
  bool is_identical = false;  ///< The same bytes on both sides, libraries included.
  bool can_vary = false;
  /// Whether a function is new or differs; nothing if that cannot be told, or not trapped.
  std::optional<bool> has_changes;
  std::string obstacle;  ///< Why a file that differs stays as it was built.
};

/// The programs are as they were built again once it is gone.
class Layouts {
 public:
  static constexpr std::uint64_t kAsBuilt = 0;
  static constexpr std::uint64_t kTrapped = 1;  ///< The head tells where it reaches a change.
  static constexpr std::uint64_t kFirst = 2;

  virtual ~Layouts() = default;

  /// Both sides must have run. Identical files are varied only on request: nothing has moved.
  virtual CodeStudy study(const BenchmarkPair& pair, bool varies_identical) = 0;

  /// Puts a pair's files in a layout, for every benchmark that runs them, if it has been studied.
  virtual void arrange(const BenchmarkPair& pair, std::uint64_t layout) = 0;

  /// Whether a launch in kTrapped has done so since the last call. It may also have failed for it.
  virtual bool has_trapped(const BenchmarkPair& pair) = 0;
};

/// Replaces files in the two workspaces, so that scripts and run-time paths find them as usual.
std::unique_ptr<Layouts> layouts_of_files();

}  // namespace flopgate
