#include "os/keeper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <ctime>
#include <string_view>

#include "os/clock.hpp"

namespace flopgate {
namespace {

using ProcText = std::array<char, 512>;

// The start of /proc/ID/FILE; empty if the process is gone.
std::string_view read_proc(pid_t id, std::string_view file, ProcText& text) {
  std::array<char, 64> path{"/proc/"};
  std::ranges::copy(file, std::to_chars(&path[6], &path[20], id).ptr);
  const int descriptor = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const ssize_t size = read(descriptor, text.data(), text.size());
  close(descriptor);
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

std::int64_t leading_number(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

pid_t parent_of(pid_t id) {
  ProcText text;
  // "ID (NAME) STATE PARENT ...", where the name may hold anything.
  const std::string_view stat = read_proc(id, "/stat", text);
  const std::size_t parent = stat.rfind(')') + 4;
  return parent < stat.size() ? static_cast<pid_t>(leading_number(stat.substr(parent))) : 0;
}

bool enter_real_time(double time_limit) {
  // Spinning on every core, it could keep us from enforcing its time limit, so the kernel does too.
  const auto microseconds = static_cast<rlim_t>(std::min(time_limit, 1e9) * 1e6);
  const rlimit limit{microseconds, microseconds};
  const sched_param lowest{.sched_priority = 1};
  return setrlimit(RLIMIT_RTTIME, &limit) == 0 && sched_setscheduler(0, SCHED_RR, &lowest) == 0;
}

void raise_priority(const KeeperOrders& orders) {
  if (orders.priority == Priority::kNormal) return;
  if (orders.priority == Priority::kRealTime && enter_real_time(orders.time_limit)) return;
  if (setpriority(PRIO_PROCESS, 0, -20) != 0) return;
  // Linux may share out the processor among sessions first, and this one is new.
  const int group = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
  [[maybe_unused]] const ssize_t written = write(group, "-20", 3);
}

bool move_to_core(int core) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  if (core >= 0) CPU_SET(core, &cores);
  return core < 0 || sched_setaffinity(0, sizeof cores, &cores) == 0;
}

[[noreturn]] void become(const KeeperOrders& orders, KeeperReport& report) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  raise_priority(orders);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  dup2(orders.in, STDIN_FILENO);
  dup2(orders.out, STDOUT_FILENO);
  dup2(orders.err, STDERR_FILENO);
  if (move_to_core(orders.core) && chdir(orders.folder) == 0) {
    execve(orders.program, orders.arguments, orders.environment);
  }
  report.start_error = errno;
  _exit(127);
}

// The outputs are files in memory, so a hole in them gives that memory back.
bool output_fits(const KeeperOrders& orders) {
  for (const int output : {orders.out, orders.err}) {
    struct stat status {};
    fstat(output, &status);
    if (!orders.drops_middle && status.st_size > kLargestOutput) return false;
    if (orders.drops_middle && status.st_size > 16 * kKeptOutput) {
      fallocate(output, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kKeptOutput,
                status.st_size - 2 * kKeptOutput);
    }
  }
  return true;
}

[[noreturn]] void kill_all_and_leave() {
  kill_children_except({});
  _exit(0);
}

KeeperReport::End await_end(pid_t program, const KeeperOrders& orders, const sigset_t& signals,
                            const Stopwatch& stopwatch) {
  // Linux swaps two busy programs only at its ticks, some 4 ms apart, but also whenever a third has
  // woken on their core. In shorter turns they meet more nearly the same noise.
  const bool sets_pace = orders.shares_core && move_to_core(orders.core);
  const timespec look_again = {0, sets_pace ? 600'000 : 20'000'000};
  while (true) {
    // The program itself stays a zombie, so that its times can be read.
    for (siginfo_t ended{};; ended = {}) {
      waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT);
      if (ended.si_pid == program) return KeeperReport::End::kByItself;
      if (ended.si_pid == 0) break;
      waitpid(ended.si_pid, nullptr, 0);
    }
    if (stopwatch.seconds() > orders.time_limit) return KeeperReport::End::kTimeLimit;
    if (!output_fits(orders)) return KeeperReport::End::kOutputLimit;
    if (sigtimedwait(&signals, nullptr, &look_again) == SIGTERM) kill_all_and_leave();
  }
}

void read_cpu_times(pid_t program, KeeperReport& report) {
  ProcText text;
  const std::string_view times = read_proc(program, "/schedstat", text);
  report.main_thread_cpu_seconds = static_cast<double>(leading_number(times)) * 1e-9;
  report.queued_seconds =
      static_cast<double>(leading_number(times.substr(times.find(' ') + 1))) * 1e-9;
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(program, &clock) == 0) clock_gettime(clock, &used);
  report.own_cpu_seconds =
      static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

// Reaps the children that have ended, and says whether any still runs.
bool has_children() {
  pid_t reaped = 1;
  while (reaped > 0) reaped = waitpid(-1, nullptr, WNOHANG);
  return reaped == 0;
}

}  // namespace

std::span<pid_t> find_children(std::span<pid_t> found) {
  const int folder = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const pid_t self = getpid();
  std::size_t count = 0;
  alignas(dirent64) std::array<char, 4096> entries;
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size && count < found.size();) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      const auto id = static_cast<pid_t>(leading_number(entry->d_name));
      if (id > 0 && parent_of(id) == self) found[count++] = id;
      at += entry->d_reclen;
    }
  }
  close(folder);
  return found.first(count);
}

void kill_children_except(std::span<const pid_t> spared) {
  std::array<pid_t, 1024> room;
  // Each round's orphans become our children, for the next round.
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : find_children(room)) {
      if (std::ranges::count(spared, child) > 0) continue;
      if (kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child) killed = true;
    }
  }
}

void keep(const KeeperOrders& orders, KeeperReport& report) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // What kills flopgate by its group or its name must not kill us too.
  setsid();
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != orders.parent) _exit(0);

  const Stopwatch stopwatch;
  const pid_t program = fork();
  if (program == 0) become(orders, report);
  if (program < 0) {
    report.start_error = errno;
    _exit(0);
  }
  report.program = program;
  const KeeperReport::End end = await_end(program, orders, signals, stopwatch);
  report.wall_seconds = stopwatch.seconds();
  read_cpu_times(program, report);

  // Also after a normal end, so that nothing it left in its group disturbs what runs next.
  kill(program, SIGKILL);
  kill(-program, SIGKILL);
  wait4(program, &report.status, 0, &report.usage);
  while (waitpid(-program, nullptr, 0) > 0) {
  }
  if (end != KeeperReport::End::kByItself) kill_children_except({});
  // A build tool's server, say, is of use until the check ends.
  report.stays = has_children();
  report.end = end;
  close(orders.done);
  while (has_children()) {
    if (sigwaitinfo(&signals, nullptr) == SIGTERM) kill_all_and_leave();
  }
  _exit(0);
}

}  // namespace flopgate
