#pragma once

#include <optional>

#include "measure/launch.hpp"

namespace flopgate {

/// One running launch of a benchmark under callgrind. A harness has room for one at a time.
class CountingLaunch {
 public:
  /// With `warm`, an iteration that is not counted does any lazy set-up first.
  CountingLaunch(const Harness& harness, const Benchmark& benchmark, bool warm);

  /// Waits for its end. Throws Error, with the remedy, if it cannot be counted.
  Execution finish();

 private:
  const Benchmark& benchmark_;
  fs::path folder_;
  std::optional<Launch> launch_;  ///< None without valgrind.
};

}  // namespace flopgate
