// Files. Every function throws Error or MachineFault, naming the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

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

/// The bytes in all files below a folder.
std::uint64_t tree_size(const fs::path& folder);

}  // namespace flopgate
