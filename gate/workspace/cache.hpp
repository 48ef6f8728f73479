#pragma once

#include "os/environment.hpp"
#include "os/progress.hpp"

namespace flopgate {

/// The folder in which a repository's commits are built, below XDG_CACHE_HOME. One check at a time
/// holds the cache, so that none builds while another is timing.
class Cache {
 public:
  /// Waits until no other check holds it.
  Cache(const fs::path& repository, Progress& progress);

  /// Removes the least recently used builds until all fit in FLOPGATE_CACHE_SIZE.
  ~Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  const fs::path& root() const { return root_; }

  /// This repository's part.
  const fs::path& folder() const { return folder_; }

  /// Where a commit's files lie on their way into a checkout.
  fs::path stage() const { return folder_ / "stage"; }

  /// The settings that keep ccache's files inside the cache and its limit.
  Environment ccache_settings() const;

 private:
  void trim() const;

  std::uint64_t limit_;
  fs::path root_;
  fs::path folder_;
  FileLock lock_;
};

}  // namespace flopgate
