#include "os/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <memory>
#include <thread>

#include "os/interrupt.hpp"

namespace flopgate {
namespace {

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
using Block = std::array<char, 64 * 1024>;

Stream open_to_read(const fs::path& path) {
  Stream stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream) fail_to("read", path);
  return stream;
}

std::string_view read_block(const Stream& stream, Block& block, const fs::path& path) {
  const std::size_t size = std::fread(block.data(), 1, block.size(), stream.get());
  if (std::ferror(stream.get()) != 0) fail_to("read", path);
  return {block.data(), size};
}

Stream write_and_flush(const fs::path& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (errno = error.value(); is_machine_errno(errno)) fail_to("write", path);
  Stream stream(std::fopen(path.c_str(), "wbe"), std::fclose);
  if (!stream) fail_to("write", path);
  const bool written =
      content.empty() || std::fwrite(content.data(), content.size(), 1, stream.get()) == 1;
  if (!written || std::fflush(stream.get()) != 0) fail_to("write", path);
  return stream;
}

void walk_below(const fs::path& root, const std::string& prefix,
                const std::function<bool(const std::string&, bool)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir((root / prefix).c_str()), closedir);
  if (!folder) fail_to("read", root / prefix);
  std::string path;
  while (const dirent* entry = (errno = 0, readdir(folder.get()))) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == "..") continue;
    path.assign(prefix).append(name);
    const bool is_folder = entry->d_type == DT_UNKNOWN ? S_ISDIR(FileStatus(root / path).st_mode)
                                                       : entry->d_type == DT_DIR;
    if (visit(path, is_folder) && is_folder) walk_below(root, path + "/", visit);
  }
  if (errno != 0) fail_to("read", root / prefix);
}

}  // namespace

bool is_machine_errno(int number) {
  constexpr std::array kFaults = {ENOSPC, EDQUOT, EIO,    EROFS, EFBIG,
                                  ENOMEM, EMFILE, ENFILE, EAGAIN};
  return std::ranges::count(kFaults, number) > 0;
}

void fail_to(std::string_view verb, const fs::path& path) {
  const int number = errno;
  const std::string message =
      fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(number));
  if (is_machine_errno(number)) throw MachineFault("{}", message);
  throw Error("{}", message);
}

void require_disk_space(const fs::path& folder) {
  constexpr std::uintmax_t kLeastRoom = 256 << 10;
  if (fs::space(folder).available >= kLeastRoom) return;
  throw MachineFault("the disk that holds {} is full; free some, or set XDG_CACHE_HOME",
                     folder.string());
}

std::string read_file(const fs::path& path, std::uint64_t limit) {
  const Stream stream = open_to_read(path);
  const std::uint64_t known_size = fs::is_regular_file(path) ? fs::file_size(path) : 0;
  std::string content;
  if (known_size <= limit) content.reserve(known_size);
  Block block;
  while (std::max<std::uint64_t>(known_size, content.size()) <= limit) {
    const std::string_view bytes = read_block(stream, block, path);
    if (bytes.empty()) return content;
    content += bytes;
  }
  throw Error("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
}

std::optional<std::string> try_read_file(const fs::path& path) {
  try {
    return read_file(path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string read_file_end(const fs::path& path, std::uint64_t bytes) {
  const Stream stream = open_to_read(path);
  const std::uint64_t size = fs::file_size(path);
  std::string content(std::min(size, bytes), '\0');
  std::fseek(stream.get(), static_cast<long>(size - content.size()), SEEK_SET);
  content.resize(std::fread(content.data(), 1, content.size(), stream.get()));
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  write_and_flush(path, content);
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::path draft = fmt::format("{}.{}.tmp", target.string(), getpid());
  try {
    const Stream stream = write_and_flush(draft, content);
    if (fsync(fileno(stream.get())) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) {
      fail_to("write", path);
    }
  } catch (const std::runtime_error&) {
    std::remove(draft.c_str());
    throw;
  }
}

bool same_content(const fs::path& a, const fs::path& b) {
  if (fs::file_size(a) != fs::file_size(b)) return false;
  const Stream stream_a = open_to_read(a);
  const Stream stream_b = open_to_read(b);
  Block block_a;
  Block block_b;
  while (true) {
    const std::string_view bytes = read_block(stream_a, block_a, a);
    if (bytes != read_block(stream_b, block_b, b)) return false;
    if (bytes.empty()) return true;
  }
}

void remove_tree(const fs::path& path) {
  if (fs::is_directory(fs::symlink_status(path))) {
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
    for (const fs::directory_entry& entry : fs::directory_iterator(path)) remove_tree(entry);
  }
  fs::remove(path);
}

void walk(const fs::path& folder, const std::function<bool(const std::string&, bool)>& visit) {
  walk_below(folder, "", visit);
}

std::uint64_t FileStatus::stamp() const {
  const auto facts =
      std::to_array<std::int64_t>({static_cast<std::int64_t>(st_ino), st_mode, st_size,
                                   st_mtim.tv_sec, st_mtim.tv_nsec, changed()});
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

std::uint64_t tree_size(const fs::path& folder) {
  std::uint64_t bytes = 0;
  if (access(folder.c_str(), R_OK) != 0) return bytes;
  walk(folder, [&](const std::string& path, bool is_folder) {
    const std::string whole = folder.native() + "/" + path;
    if (is_folder) return access(whole.c_str(), R_OK) == 0;
    if (const FileStatus status(whole); S_ISREG(status.st_mode)) bytes += status.st_size;
    return false;
  });
  return bytes;
}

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
