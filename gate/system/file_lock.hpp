#pragma once

#include <functional>

#include "system/descriptor.hpp"
#include "system/files.hpp"

namespace flopgate {

/// An exclusive lock between processes. Children share it, so if its holder is killed
/// the kernel frees it only once they have all ended too.
class FileLock {
 public:
  /// Takes the lock. If another process has it, calls `on_wait` once and waits.
  FileLock(const fs::path& path, const std::function<void()>& on_wait);
  ~FileLock();

 private:
  Descriptor file_;
};

}  // namespace flopgate
