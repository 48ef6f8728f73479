#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "os/clock.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/keeper.hpp"
#include "text/strings.hpp"

namespace flopgate {

struct Command {
  Strings arguments;  ///< The program, then its arguments.
  fs::path folder = ".";
  Environment environment = current_environment();
  double time_limit = std::numeric_limits<double>::infinity();  ///< In seconds.
  std::optional<int> core;                                      ///< Pins the program.
  bool shares_core = false;  ///< With another program, in turns as short as can be had.
  Priority priority = Priority::kNormal;
  bool is_watched = false;      ///< Looks for its threads, GPU and code every few milliseconds.
  bool drops_middle = false;    ///< Keeps only the ends of its output, which may then be any size.
  std::optional<fs::path> log;  ///< Both streams are appended here instead of being captured.
  std::string input;            ///< All that it can read from standard input.
};

/// What the kernel counted for a process.
struct Usage {
  std::size_t most_threads = 0;        ///< If it was watched.
  bool opened_gpu = false;             ///< Likewise.
  std::set<std::string> mapped_files;  ///< Likewise: those that it, or a child, ran code from.
  double peak_bytes = 0;
  double wall_seconds = 0;
  double cpu_seconds = 0;              ///< Of all its threads and children.
  double children_cpu_seconds = 0;     ///< The children's part of that.
  double main_thread_cpu_seconds = 0;  ///< Zero where the kernel does not say.
  double queued_seconds = 0;           ///< That this thread was ready, and had no core.
  std::int64_t waits = 0;              ///< How often it, or a child, gave up its core by itself.
};

struct Finished {
  std::string failure;   ///< Empty after exit 0; else a phrase such as "exited with status 3".
  int exit_status = -1;  ///< Of a program that ended by itself.
  bool timed_out = false;
  bool was_killed = false;  ///< By something else, such as the kernel when memory runs out.
  std::string out;
  std::string err;
  Usage usage;

  bool ok() const { return failure.empty(); }
};

/// A running program, in a session of its own. All that it starts dies with this object, or with
/// this process.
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
  Command command_;
  Descriptor out_;
  Descriptor err_;
  std::optional<Descriptor> done_;
  std::shared_ptr<KeeperReport> report_;
  pid_t keeper_ = 0;
};

/// Runs a program to its end.
Finished run(const Command& command);

/// Why a failure is the machine's and not the program's, if it is: the program was killed, or
/// `said`, its last words, tell of a full disk or a lack of memory.
std::optional<std::string> machine_fault_in(const Finished& finished, std::string_view said);

}  // namespace flopgate
