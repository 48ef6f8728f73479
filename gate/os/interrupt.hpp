#pragma once

namespace flopgate {

/// The user asked to stop. It is no std::exception, so that no handler of failures absorbs it.
struct Interrupted {
  int signal;
};

/// While one lives, SIGINT, SIGTERM and SIGHUP make throw_if_interrupted() throw instead of ending
/// the process. When it ends it kills every descendant still running, even those that left their
/// process group, as ninja's jobs do.
class Supervision {
 public:
  Supervision();
  ~Supervision();
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
};

/// Throws Interrupted once a signal has come. Everything that waits calls it.
void throw_if_interrupted();

/// Kills and reaps every descendant. No Process may be running.
void kill_descendants();

/// Ends the process by the signal, so that a calling shell stops too.
[[noreturn]] void die_by(const Interrupted& interrupted);

}  // namespace flopgate
