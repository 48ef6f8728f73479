// Preloaded into flopgate, it makes the Nth write or launch fail as on a full disk or under the OOM
// killer. FAULT is "write N" or "launch N", with a + after N if all later ones fail too. It appends
// to the file FAULT_LOG each time, so a test can tell when N is past the last.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

const char* fault = nullptr;
const char* fault_log = nullptr;
long* calls = nullptr;  // shared, as a launch is counted in the child

[[gnu::constructor]] void arm() {
  fault = std::getenv("FAULT");
  fault_log = std::getenv("FAULT_LOG");
  calls = static_cast<long*>(
      mmap(nullptr, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  unsetenv("LD_PRELOAD");
}

bool strikes(const char* kind) {
  if (fault == nullptr || std::strncmp(fault, kind, std::strlen(kind)) != 0) return false;
  char* end = nullptr;
  const long first = std::strtol(fault + std::strlen(kind), &end, 10);
  const long call = __atomic_add_fetch(calls, 1, __ATOMIC_SEQ_CST);
  if (call < first || (call > first && *end != '+')) return false;
  close(creat(fault_log, 0600));
  errno = ENOSPC;
  return true;
}

template <typename Function>
Function* real(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// Under other names, so that they need not repeat the C library's declarations to the letter.
extern "C" {

std::FILE* failing_fopen(const char* path, const char* mode) asm("fopen");
std::FILE* failing_fopen(const char* path, const char* mode) {
  return *mode == 'w' && strikes("write") ? nullptr : real(failing_fopen, "fopen")(path, mode);
}

int failing_mkdir(const char* path, mode_t mode) asm("mkdir");
int failing_mkdir(const char* path, mode_t mode) {
  return strikes("write") ? -1 : real(failing_mkdir, "mkdir")(path, mode);
}

int failing_rename(const char* from, const char* to) asm("rename");
int failing_rename(const char* from, const char* to) {
  return strikes("write") ? -1 : real(failing_rename, "rename")(from, to);
}

ssize_t failing_sendfile(int to, int from, off_t* offset, size_t size) asm("sendfile");
ssize_t failing_sendfile(int to, int from, off_t* offset, size_t size) {
  return strikes("write") ? -1 : real(failing_sendfile, "sendfile")(to, from, offset, size);
}

int failing_execve(const char* path, char* const* words, char* const* variables) asm("execve");
int failing_execve(const char* path, char* const* words, char* const* variables) {
  if (strikes("launch")) raise(SIGKILL);
  return real(failing_execve, "execve")(path, words, variables);
}
}
