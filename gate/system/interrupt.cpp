#include "system/interrupt.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <set>
#include <sstream>

#include "system/files.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

volatile std::sig_atomic_t pending_signal = 0;

// Children from before the supervision are not ours to end: a shell leaves one for `<(...)`.
std::set<pid_t> inherited_children;

void handle_stop_signals(void (*handler)(int)) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

std::set<pid_t> own_children() {
  std::set<pid_t> children;
  std::error_code no_proc;
  for (const fs::path& entry : fs::directory_iterator("/proc", no_proc)) {
    if (!all_digits(entry.filename().string())) continue;
    // "pid (name) state parent ...", where the name may hold anything.
    const std::string stat = try_read_file(entry / "stat").value_or("");
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent && parent == getpid()) {
      const pid_t child = std::stoi(entry.filename().string());
      if (!inherited_children.contains(child)) children.insert(child);
    }
  }
  return children;
}

}  // namespace

Supervision::Supervision() {
  inherited_children.merge(own_children());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  handle_stop_signals([](int signal) { pending_signal = signal; });
}

Supervision::~Supervision() {
  kill_descendants();
  handle_stop_signals(SIG_DFL);
}

void throw_if_interrupted() {
  if (pending_signal != 0) throw Interrupted{pending_signal};
}

void kill_descendants() {
  // Each round's orphans become our children, for the next round.
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : own_children()) {
      if (kill(child, SIGKILL) == 0 && waitpid(child, nullptr, 0) == child) killed = true;
    }
  }
}

void die_by(const Interrupted& interrupted) {
  std::signal(interrupted.signal, SIG_DFL);
  std::raise(interrupted.signal);
  std::_Exit(128 + interrupted.signal);
}

}  // namespace flopgate
