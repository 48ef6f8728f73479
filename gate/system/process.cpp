#include "system/process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "system/interrupt.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr off_t kOutputLimit = off_t{256} << 20;

int open_output(const std::optional<fs::path>& log) {
  if (!log) return memfd_create("output", MFD_CLOEXEC);
  return open(log->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

int open_input(const std::string& input) {
  if (input.empty()) return open("/dev/null", O_RDONLY | O_CLOEXEC);
  const int buffer = memfd_create("input", MFD_CLOEXEC);
  if (pwrite(buffer, input.data(), input.size(), 0) == std::ssize(input)) return buffer;
  close(buffer);
  return -1;
}

off_t output_size(const Descriptor& output) {
  struct stat status {};
  fstat(output.get(), &status);
  return status.st_size;
}

std::string captured(const Descriptor& output) {
  std::string text(std::min(output_size(output), kOutputLimit), '\0');
  text.resize(std::max<ssize_t>(pread(output.get(), text.data(), text.size(), 0), 0));
  return text;
}

std::vector<char*> c_array(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

sigset_t child_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return signals;
}

bool enter_real_time(double time_limit) {
  // Spinning on every core, it could keep us from enforcing its time limit, so the kernel does too.
  const auto microseconds = static_cast<rlim_t>(std::min(time_limit, 1e9) * 1e6);
  const rlimit limit{microseconds, microseconds};
  const sched_param lowest{.sched_priority = 1};
  return setrlimit(RLIMIT_RTTIME, &limit) == 0 && sched_setscheduler(0, SCHED_RR, &lowest) == 0;
}

void raise_priority(const Command& command) {
  if (command.priority == Priority::kNormal) return;
  if (command.priority == Priority::kRealTime && enter_real_time(command.time_limit)) return;
  constexpr int kHighest = -20;
  if (setpriority(PRIO_PROCESS, 0, kHighest) != 0) return;
  // Linux may share out the processor among sessions first, and this one is new.
  std::ofstream("/proc/self/autogroup") << kHighest;
}

[[noreturn]] void become(const Command& command, int in, int out, int err) {
  Strings arguments = command.arguments;
  Strings variables;
  for (const auto& [name, value] : command.environment) {
    if (name != "PWD") variables.push_back(fmt::format("{}={}", name, value));
  }
  variables.push_back("PWD=" + fs::absolute(command.folder).string());
  const fs::path program = find_program(arguments[0], command.environment).value_or(arguments[0]);

  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  raise_priority(command);
  const sigset_t blocked = child_signal();
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
  dup2(in, STDIN_FILENO);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  cpu_set_t cores;
  CPU_ZERO(&cores);
  if (command.core) CPU_SET(*command.core, &cores);
  const bool placed = !command.core || sched_setaffinity(0, sizeof cores, &cores) == 0;
  if (placed && chdir(command.folder.c_str()) == 0) {
    execve(program.c_str(), c_array(arguments).data(), c_array(variables).data());
  }
  std::fprintf(stderr, "cannot run %s: %s\n", program.c_str(), std::strerror(errno));
  std::_Exit(127);
}

// Readable only until the process is reaped.
std::optional<double> main_thread_cpu_seconds(pid_t id) {
  const auto statistics = try_read_file(fmt::format("/proc/{}/schedstat", id));
  const double nanoseconds = statistics ? std::strtod(statistics->c_str(), nullptr) : 0;
  if (nanoseconds <= 0) return std::nullopt;
  return nanoseconds / kNanosecondsPerSecond;
}

std::size_t threads_of(pid_t id) {
  // A folder has two links, and one more for each folder in it.
  std::error_code gone;
  const std::uintmax_t links = fs::hard_link_count(fmt::format("/proc/{}/task", id), gone);
  return gone || links < 2 ? 0 : links - 2;
}

double to_seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6;
}

std::string describe_failure(int status) {
  if (WIFSIGNALED(status)) {
    return fmt::format("crashed with signal {} ({})", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
  }
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace

Process::Process(const Command& command)
    : out_(open_output(command.log), command.log.value_or("a buffer").string()),
      err_(open_output(command.log), command.log.value_or("a buffer").string()),
      captures_(!command.log),
      counts_threads_(command.counts_threads),
      time_limit_(command.time_limit) {
  throw_if_interrupted();
  // Blocked, the signal of a child's end stays pending until wait_for_exit() asks for it.
  const sigset_t blocked = child_signal();
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &blocked, nullptr);
  const Descriptor in(open_input(command.input), "a buffer");
  id_ = fork();
  if (id_ < 0) throw Error("cannot start {}: {}", command.arguments[0], std::strerror(errno));
  if (id_ == 0) become(command, in.get(), out_.get(), err_.get());
}

Process::~Process() {
  if (id_ <= 0) return;
  kill(id_, SIGKILL);
  kill(-id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// Returns why the process must be killed, or nothing once it has ended.
std::string Process::wait_for_exit() {
  const sigset_t awaited = child_signal();
  const timespec look_again = {0, counts_threads_ ? 2'000'000 : 200'000'000};
  while (true) {
    throw_if_interrupted();
    siginfo_t ended{};
    waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid == id_) return "";
    if (stopwatch_.seconds() > time_limit_) {
      return fmt::format("timed out after {:g} s", time_limit_);
    }
    if (std::max(output_size(out_), output_size(err_)) > kOutputLimit) {
      return fmt::format("printed more than the limit of {} MiB", kOutputLimit >> 20);
    }
    if (counts_threads_) most_threads_ = std::max(most_threads_, threads_of(id_));
    sigtimedwait(&awaited, nullptr, &look_again);
  }
}

Finished Process::wait() {
  Finished finished{.failure = wait_for_exit()};
  finished.usage.wall_seconds = stopwatch_.seconds();
  finished.timed_out = !finished.ok() && finished.usage.wall_seconds > time_limit_;
  finished.usage.main_thread_cpu_seconds = main_thread_cpu_seconds(id_);

  // Also after a normal end, so that nothing it left behind disturbs what runs next.
  kill(id_, SIGKILL);
  kill(-id_, SIGKILL);
  int status = 0;
  rusage used{};
  wait4(std::exchange(id_, 0), &status, 0, &used);

  if (finished.ok()) finished.failure = describe_failure(status);
  if (WIFEXITED(status)) finished.exit_status = WEXITSTATUS(status);
  finished.usage.cpu_seconds = to_seconds(used.ru_utime) + to_seconds(used.ru_stime);
  finished.usage.most_threads = most_threads_;
  finished.usage.waits = used.ru_nvcsw;
  if (captures_) {
    finished.out = captured(out_);
    finished.err = captured(err_);
  }
  return finished;
}

Finished run(const Command& command) {
  return Process(command).wait();
}

}  // namespace flopgate
