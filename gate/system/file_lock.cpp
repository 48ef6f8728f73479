#include "system/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <thread>

#include "system/interrupt.hpp"

namespace flopgate {

FileLock::FileLock(const fs::path& path, const std::function<void()>& on_wait)
    : file_(open(path.c_str(), O_RDWR | O_CREAT, 0666), path.string()) {
  for (bool first = true; flock(file_.get(), LOCK_EX | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK) {
      throw Error("cannot lock {}: {}", path.string(), std::strerror(errno));
    }
    if (first) on_wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    throw_if_interrupted();
  }
}

FileLock::~FileLock() {
  flock(file_.get(), LOCK_UN);
}

}  // namespace flopgate
