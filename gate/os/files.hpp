// Files. Every function throws Error or MachineFault, naming the file.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "text/error.hpp"

namespace flopgate {

namespace fs = std::filesystem;

/// Whether an errno tells of the machine, such as a full disk, and not of what was asked.
bool is_machine_errno(int number);

/// Throws what errno calls for: "cannot VERB PATH: CAUSE".
[[noreturn]] void fail_to(std::string_view verb, const fs::path& path);

/// Throws MachineFault if the disk that holds `folder` has next to no room left.
void require_disk_space(const fs::path& folder);

/// The bytes of a file or a pipe; one of more than `limit` bytes is refused.
std::string read_file(const fs::path& path, std::uint64_t limit = std::uint64_t{1} << 30);

/// The bytes of a small file, or nothing if it cannot be read.
std::optional<std::string> try_read_file(const fs::path& path);

/// The last `bytes` bytes of a file.
std::string read_file_end(const fs::path& path, std::uint64_t bytes);

/// Writes in place, making missing folders; so it works on devices and pipes too.
void write_file(const fs::path& path, std::string_view content);

/// Replaces a file so that a crash at any moment leaves all of the old or all of the new.
void replace_file(const fs::path& path, std::string_view content);

/// Whether two regular files hold the same bytes.
bool same_content(const fs::path& a, const fs::path& b);

/// Removes a file or a folder, read-only folders in it too. A link's target is left alone.
void remove_tree(const fs::path& path);

/// Calls `visit` with the path from `folder` of all that is below it, and whether that is a folder,
/// which it enters if `visit` returns true. It follows no link, and reads no file's status.
void walk(const fs::path& folder, const std::function<bool(const std::string&, bool)>& visit);

/// What lstat() says of a file, which is nothing if it is absent.
struct FileStatus : stat {
  explicit FileStatus(const std::string& path) : stat{} { lstat(path.c_str(), this); }

  /// When it last changed, in nanoseconds since 1970. No program can set this time back, as one can
  /// that of the last write.
  std::int64_t changed() const { return st_ctim.tv_sec * 1'000'000'000 + st_ctim.tv_nsec; }

  /// Differs after any change to the file, but for one in the same tick of its clock as the last.
  std::uint64_t stamp() const;
};

/// The bytes in all files below a folder.
std::uint64_t tree_size(const fs::path& folder);

/// Owns an open file descriptor.
class Descriptor {
 public:
  /// Takes the result of a call such as open(); throws Error about `what` if that failed.
  Descriptor(int descriptor, std::string_view what) : descriptor_(descriptor) {
    if (descriptor < 0) fail_to("open", what);
  }
  ~Descriptor() { close(descriptor_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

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
