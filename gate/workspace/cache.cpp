#include "workspace/cache.hpp"

#include <algorithm>
#include <cstdlib>

#include "os/interrupt.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr std::uint64_t kCcacheShare = 4;  // one part in

std::uint64_t size_limit() {
  return in_context("FLOPGATE_CACHE_SIZE", [&] {
    return parse_bytes(environment_value("FLOPGATE_CACHE_SIZE").value_or("10GB"));
  });
}

fs::path make_cache_root() {
  fs::path home = environment_value("XDG_CACHE_HOME").value_or("");
  if (home.empty()) {
    const auto user_home = environment_value("HOME");
    if (!user_home) throw Error("set XDG_CACHE_HOME or HOME, for a place to build in");
    home = fs::path(*user_home) / ".cache";
  }
  const fs::path root = home / "flopgate";
  std::error_code error;
  fs::create_directories(root / "builds", error);
  if (error) {
    throw Error("cannot make the cache {}: {}; set XDG_CACHE_HOME", root.string(), error.message());
  }
  return fs::canonical(root);
}

// Measured once after each use, as walking every build on every check would be slow.
std::uint64_t recorded_size(const fs::path& folder) {
  if (const auto size = try_read_file(folder / "size"); size && !size->empty()) {
    return std::strtoull(size->c_str(), nullptr, 10);
  }
  const std::uint64_t size = tree_size(folder);
  write_file(folder / "size", std::to_string(size));
  return size;
}

}  // namespace

Cache::Cache(const fs::path& repository, Progress& progress)
    : limit_(size_limit()),
      root_(make_cache_root()),
      folder_(root_ / "builds" / fmt::format("{:016x}", std::hash<std::string>()(repository))),
      lock_(root_ / "lock", [&] { progress.stage("waiting for another flopgate to finish"); }) {
  fs::remove(folder_ / "size");
  write_file(folder_ / "repository", repository.string() + "\n");
}

Cache::~Cache() {
  kill_descendants();  // before the next check gets the lock
  try {
    remove_tree(stage());
    trim();
  } catch (const std::runtime_error& error) {
    // The verdict stands, and the next check trims again.
    fmt::print(stderr, "flopgate: cannot trim the cache: {}\n", error.what());
  }
}

Environment Cache::ccache_settings() const {
  const std::uint64_t kilobytes = std::max<std::uint64_t>(limit_ / kCcacheShare / 1000, 1);
  return {{"CCACHE_DIR", root_ / "ccache"}, {"CCACHE_MAXSIZE", fmt::format("{}k", kilobytes)}};
}

void Cache::trim() const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> latest_first;
  for (const fs::path& folder : fs::directory_iterator(root_ / "builds")) {
    std::error_code unfinished;
    if (!fs::is_directory(folder)) continue;
    latest_first.emplace(fs::last_write_time(folder / "repository", unfinished), folder);
  }
  std::uint64_t room = limit_ - limit_ / kCcacheShare;
  for (const auto& [used, folder] : latest_first) {
    if (const std::uint64_t size = recorded_size(folder); size <= room) {
      room -= size;
    } else if (folder != folder_) {
      remove_tree(folder);
    } else {
      // The report may point to the logs, which lie beside these.
      for (const fs::path& part : fs::directory_iterator(folder)) {
        if (fs::is_directory(part) || part.filename() == "size") remove_tree(part);
      }
      fmt::print(stderr,
                 "flopgate: the builds ({} MB) do not fit in FLOPGATE_CACHE_SIZE and were "
                 "not kept\n",
                 size / 1'000'000);
    }
  }
}

}  // namespace flopgate
