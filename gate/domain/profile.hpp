// Where a benchmark spends its time or allocates, by call stack.
#pragma once

#include <string>
#include <vector>

namespace flopgate {

/// How a function compares with the other side's.
enum class Edit {
  kForeign,  ///< It is not the project's own.
  kSame,
  kChanged,
  kOneSide,  ///< The other side lacks it, or has it only inlined.
};

enum class Activity { kRunning, kKernel, kWaiting };

/// A place in a function that was not inlined.
struct CodePlace {
  std::string function;
  Edit edit = Edit::kForeign;
  // The rest needs debug information.
  std::string inlined;  ///< The function that the line is in, if that is another.
  std::string file;     ///< From the repository's root.
  int line = 0;
  int line_hash = 0;  ///< Of its text, by which the other side's is found though it has moved.
  bool line_differs = false;

  auto operator<=>(const CodePlace&) const = default;
};

struct CallStack {
  std::vector<int> places;  ///< Outermost first; never empty.
  Activity activity = Activity::kRunning;
  double amount = 0;  ///< Seconds of one launch, or a count of one iteration.
};

struct CallProfile {
  std::vector<CodePlace> places;
  std::vector<CallStack> stacks;
  std::size_t samples = 0;       ///< Zero if it is counted exactly.
  bool includes_set_up = false;  ///< The timed part could not be told from the rest.
};

/// A function that a slowdown, or a rise in allocations, is put down to.
struct Cause {
  std::string function;
  std::string inlined;  ///< The function inlined into it that holds the line.
  std::string callee;   ///< What it calls, if most of the gain is there.
  Activity activity = Activity::kRunning;
  bool changed = false;
  std::string file;  ///< With `line`, where it gained most in the head. Empty if unknown.
  int line = 0;
  double base = 0;  ///< For one iteration, in the check's unit.
  double head = 0;
  double share = 0;  ///< Of all that was gained.
};

/// One call stack on both sides, for one iteration.
struct StackChange {
  std::vector<std::string> functions;  ///< Outermost first.
  double base = 0;
  double head = 0;
};

}  // namespace flopgate
