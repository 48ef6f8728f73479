#pragma once

#include <optional>

#include "measure/harness.hpp"

namespace flopgate {

/// So short that Google Benchmark stops after one iteration.
inline constexpr double kOneIteration = 1e-9;

struct LaunchOptions {
  double min_seconds = 0.02;
  /// Run first, and not counted. A benchmark gets at least what it declares, and with fixed
  /// iterations no more than that unless `forces_warm_up`: it may consume its input.
  double warm_up_seconds = kOneIteration;
  bool forces_warm_up = false;
  std::optional<int> core;
  bool shares_core = false;
  Priority priority = Priority::kNormal;
  bool is_watched = false;
  /// Shifts the program's stack, as recent versions of Google Benchmark turn address
  /// randomisation off. Give both sides of a pair the same.
  std::size_t padding = 0;
  Strings wrapper;  ///< A program, with its arguments, under which the executable runs.
};

/// A padding for each sample, spread over one page.
inline std::size_t padding_for(std::size_t sample) {
  return sample * 656 % 4096;
}

struct Launched {
  Result result;
  Usage usage;
  std::size_t namesakes = 0;  ///< The cases of its name, which all ran: itself, and any others.
};

/// One running launch of one benchmark. A harness has room for one at a time.
class Launch {
 public:
  Launch(const Harness& harness, const Benchmark& benchmark, const LaunchOptions& options);

  /// Waits for its end. A crash, a hang or an unusable result is Outcome::kFailed,
  /// unless it blames a missing GPU.
  Launched finish();

 private:
  const Benchmark& benchmark_;
  fs::path result_file_;
  Process process_;
};

}  // namespace flopgate
