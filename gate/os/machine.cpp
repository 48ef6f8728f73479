#include "os/machine.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "os/files.hpp"
#include "os/process.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// Virtual machines often say only "AMD EPYC", so the family and model numbers count too.
std::string processor(Strings keys = {}) {
  keys.insert(keys.begin(), {"model name", "cpu family", "model", "CPU part"});
  const Strings lines = split(try_read_file("/proc/cpuinfo").value_or(""), '\n');
  Strings parts;
  for (const std::string& key : keys) {
    for (const std::string_view line : lines) {
      const std::size_t colon = line.find(':');
      if (colon == std::string_view::npos || trim(line.substr(0, colon)) != key) continue;
      parts.push_back(
          fmt::format("{}{}", key == "model name" ? "" : key + " ", trim(line.substr(colon + 1))));
      break;
    }
  }
  return join(parts, ", ");
}

// Empty where nvidia-smi is missing or finds none.
std::string gpus() {
  const Finished finished =
      run({.arguments = {"nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"},
           .time_limit = 30});
  std::map<std::string, int> kinds;
  for (const std::string_view line : split(finished.ok() ? finished.out : "", '\n')) {
    const std::size_t comma = line.rfind(',');
    if (comma == std::string_view::npos) continue;
    ++kinds[fmt::format("{} (driver {})", trim(line.substr(0, comma)),
                        trim(line.substr(comma + 1)))];
  }
  std::string text;
  for (const auto& [kind, count] : kinds) text += fmt::format(", {} x {}", count, printable(kind));
  return text;
}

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

std::vector<int> allowed_cores() {
  cpu_set_t set;
  CPU_ZERO(&set);
  sched_getaffinity(0, sizeof set, &set);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &set)) cores.push_back(core);
  }
  return cores;
}

std::size_t usable_cores() {
  const std::size_t allowed = allowed_cores().size();
  const double quota = cpu_quota().value_or(static_cast<double>(allowed));
  return std::clamp<std::size_t>(static_cast<std::size_t>(quota), 1, allowed);
}

double memory_bytes() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

std::string processor_features() {
  return processor({"cache size", "flags", "CPU implementer", "Features"});
}

bool has_avx512() {
  return contains(try_read_file("/proc/cpuinfo").value_or(""), " avx512f");
}

std::string machine_fingerprint() {
  utsname system{};
  uname(&system);
  const auto memory = memory_bytes();
  return fmt::format("{}, {}, {}, {} GiB{}", processor(), std::string(system.machine),
                     counted(usable_cores(), "core"), std::lround(memory / 0x1p30), gpus());
}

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
