#pragma once

#include <functional>

#include "system/descriptor.hpp"
#include "system/files.hpp"

namespace flopgate {

/// An exclusive lock between processes. The kernel frees it however its holder ends.
class FileLock {
 public:
  /// Takes the lock. If another process has it, calls `on_wait` once and waits.
  FileLock(const fs::path& path, const std::function<void()>& on_wait);

 private:
  Descriptor file_;
};

}  // namespace flopgate
