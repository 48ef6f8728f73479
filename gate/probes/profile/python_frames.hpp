// Python's own call stacks. A module that Python loads as it starts writes them down when it is
// sent kPythonSignal; that is once the native code which the tracer has just sampled returns.
#pragma once

#include <csignal>

#include "probes/trace/trace.hpp"

namespace flopgate::trace {

/// A program that has no handler ignores it.
inline constexpr int kPythonSignal = SIGURG;

/// Makes any Python that this process starts load the module.
void install_python_module(const fs::path& folder);

/// Whether a process has loaded it.
bool writes_python_stacks(const fs::path& folder, pid_t process);

class PythonStacks {
 public:
  /// Reads those of one process, and adds their frames to `frames`.
  PythonStacks(const fs::path& folder, pid_t process, std::vector<CallFrame>& frames);

  /// A native stack of this moment on the monotonic clock, with Python's functions in place of the
  /// interpreter's.
  std::vector<int> merged(const std::vector<int>& native, double seconds) const;

 private:
  const std::vector<CallFrame>& frames_;
  std::map<double, std::vector<int>> stacks_;
};

}  // namespace flopgate::trace
