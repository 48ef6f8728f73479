#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "system/clock.hpp"
#include "system/descriptor.hpp"
#include "system/environment.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// Where we lack the right to one, the next lower is tried.
enum class Priority { kNormal, kHigh, kRealTime };

struct Command {
  Strings arguments;  ///< The program, then its arguments.
  fs::path folder = ".";
  Environment environment = current_environment();
  double time_limit = std::numeric_limits<double>::infinity();  ///< In seconds.
  std::optional<int> core;                                      ///< Pins the program.
  Priority priority = Priority::kNormal;
  bool counts_threads = false;  ///< Looks at the process every few milliseconds.
  std::optional<fs::path> log;  ///< Both streams are appended here instead of being captured.
  std::string input;            ///< All that it can read from standard input.
};

/// What the kernel counted for a process.
struct Usage {
  std::size_t most_threads = 0;  ///< If they were counted.
  double wall_seconds = 0;
  double cpu_seconds = 0;                         ///< Of all its threads and children.
  std::optional<double> main_thread_cpu_seconds;  ///< Absent where the kernel does not say.
  std::int64_t waits = 0;                         ///< How often it gave up its core by itself.
};

struct Finished {
  std::string failure;   ///< Empty after exit 0; else a phrase such as "exited with status 3".
  int exit_status = -1;  ///< Of a program that ended by itself.
  bool timed_out = false;
  std::string out;
  std::string err;
  Usage usage;

  bool ok() const { return failure.empty(); }
};

/// A running program, in a session of its own. It dies with this object.
class Process {
 public:
  /// Starts the program. One that cannot be executed exits with status 127 and says why.
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Waits for its end, or kills it at its time limit or past 256 MiB of output. Call it once.
  Finished wait();

 private:
  std::string wait_for_exit();

  Descriptor out_;
  Descriptor err_;
  bool captures_;
  bool counts_threads_;
  std::size_t most_threads_ = 0;
  double time_limit_;
  Stopwatch stopwatch_;
  pid_t id_ = 0;
};

/// Runs a program to its end.
Finished run(const Command& command);

}  // namespace flopgate
