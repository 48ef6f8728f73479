#include "system/cgroup.hpp"

#include <algorithm>
#include <sstream>

#include "text/strings.hpp"

namespace flopgate {
namespace {

// Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. "max" and -1 mean none.
std::optional<double> quota_of(const fs::path& group) {
  const auto text = [&](const char* file) { return try_read_file(group / file).value_or(""); };
  std::istringstream fields(text("cpu.max") + text("cpu.cfs_quota_us") + text("cpu.cfs_period_us"));
  double quota = 0;
  double period = 0;
  if (fields >> quota >> period && quota > 0 && period > 0) return quota / period;
  return std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> least;
  const auto consider = [&](const fs::path& group) {
    if (const auto quota = quota_of(group)) least = std::min(*quota, least.value_or(*quota));
  };
  for (const std::string& line :
       split(try_read_file(root / "proc/self/cgroup").value_or(""), '\n')) {
    const Strings fields = split(line, ':');  // number, controllers, path
    if (fields.size() < 3 || (!fields[1].empty() && !contains("," + fields[1] + ",", ",cpu,")))
      continue;
    fs::path group = root / "sys/fs/cgroup" / (fields[1].empty() ? "" : "cpu");
    consider(group);
    for (const fs::path& part : fs::path(fields[2]).relative_path()) consider(group /= part);
  }
  return least;
}

}  // namespace flopgate
