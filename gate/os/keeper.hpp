// A keeper is a small process that stands between flopgate and one program. If flopgate dies, even
// by SIGKILL, the keeper kills everything that the program started. It shares flopgate's locks, so
// no other check can begin until that is done.
//
// It is a fork that never calls exec, so nothing here allocates.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <span>

namespace flopgate {

/// Where we lack the right to one, the next lower is tried.
enum class Priority { kNormal, kHigh, kRealTime };

/// Of an output whose middle is dropped, so many bytes stay at each end.
inline constexpr off_t kKeptOutput = off_t{64} << 10;
inline constexpr off_t kLargestOutput = off_t{256} << 20;

struct KeeperOrders {
  const char* program;
  char* const* arguments;
  char* const* environment;
  const char* folder;
  int in;
  int out;
  int err;
  int done;  ///< A pipe, which the keeper closes once the report is whole.
  int core;  ///< Negative for any.
  bool shares_core;
  Priority priority;
  double time_limit;
  bool drops_middle;
  pid_t parent;
};

/// It lies in memory that flopgate, the keeper and the program share until exec.
struct KeeperReport {
  enum class End { kUnknown, kByItself, kTimeLimit, kOutputLimit };

  std::atomic<pid_t> program = 0;
  int start_error = 0;  ///< The errno of a failed fork or exec.
  End end = End::kUnknown;
  int status = 0;
  rusage usage{};
  double wall_seconds = 0;
  double own_cpu_seconds = 0;          ///< Of its threads, without its children.
  double main_thread_cpu_seconds = 0;  ///< Zero where the kernel does not say.
  double queued_seconds = 0;           ///< That this thread was ready, and had no core.
  bool stays = false;                  ///< The program left a daemon, so the keeper lives on.
};

/// Call it in a new child of `orders.parent`. SIGTERM makes it kill all below it and end.
[[noreturn]] void keep(const KeeperOrders& orders, KeeperReport& report);

/// Writes this process's children into `found`, as far as they fit, and returns those.
std::span<pid_t> find_children(std::span<pid_t> found);

/// Kills and reaps every descendant of this process, which must be a subreaper.
void kill_children_except(std::span<const pid_t> spared);

}  // namespace flopgate
