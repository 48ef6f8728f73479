// Finds a harness's timed loops in what callgrind writes.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "harness/harness.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// Callgrind's name for code that is in no file's text section.
inline constexpr std::string_view kUnknownObject = "???";

struct CodeAddress {
  std::string_view object;
  std::string_view function;
  std::uint64_t address;  ///< As the object was linked.

  auto operator<=>(const CodeAddress&) const = default;
};

/// How often each instruction ran.
using Profile = std::map<CodeAddress, std::uint64_t>;

struct TimedLoops {
  std::vector<Profile> loops;  ///< In order, each without its pauses, and on all threads.
  Profile other_threads;       ///< Where threads are kept apart: all that those without a loop ran.
};

/// The options that make callgrind write what read_timed_loops needs. Threads that each run a loop
/// must be kept apart; the workers of one loop must not.
Strings callgrind_options(const LoopMarks& marks, bool keeps_threads_apart);

/// The result points into `text`. Throws Error if it is damaged.
TimedLoops read_timed_loops(std::string_view text, const LoopMarks& marks);

}  // namespace flopgate
