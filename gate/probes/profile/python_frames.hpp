// Python's own call stacks, which harness/python/flopgate_stacks.py writes down: for each line
// that it labels, and when it is sent kPythonSignal. It heeds that once the native code which the
// tracer has just sampled returns.
#pragma once

#include <csignal>

#include "probes/trace/trace.hpp"

namespace flopgate::trace {

/// A program that has no handler ignores it.
inline constexpr int kPythonSignal = SIGURG;

/// The labels of lines are above this one, which stands for none.
inline constexpr unsigned kNoLine = 1U << 30;

/// Makes any Python that this process starts load the module.
void ask_for_python_stacks(const fs::path& folder);

/// Whether a process has loaded it.
bool writes_python_stacks(const fs::path& folder, pid_t process);

class PythonStacks {
 public:
  /// Reads those of one process, and adds their frames to `frames`.
  PythonStacks(const fs::path& folder, pid_t process, std::vector<CallFrame>& frames);

  /// A native stack, with Python's functions in place of the interpreter's. `key` is its label, or
  /// its time on the monotonic clock.
  std::vector<int> merged(const std::vector<int>& native, double key, pid_t thread = 0) const;

 private:
  const std::vector<CallFrame>& frames_;
  std::map<std::pair<pid_t, double>, std::vector<int>> stacks_;  ///< By thread and key.
};

}  // namespace flopgate::trace
