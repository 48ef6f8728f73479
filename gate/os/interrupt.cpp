#include "os/interrupt.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "os/keeper.hpp"

namespace flopgate {
namespace {

volatile std::sig_atomic_t pending_signal = 0;

// Children from before the supervision are not ours to end: a shell leaves one for `<(...)`.
std::vector<pid_t> inherited_children;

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

}  // namespace

Supervision::Supervision() {
  std::array<pid_t, 256> room;
  std::ranges::copy(find_children(room), std::back_inserter(inherited_children));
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
  kill_children_except(inherited_children);
}

void die_by(const Interrupted& interrupted) {
  std::signal(interrupted.signal, SIG_DFL);
  std::raise(interrupted.signal);
  std::_Exit(128 + interrupted.signal);
}

}  // namespace flopgate
