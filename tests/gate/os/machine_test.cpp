#include "os/machine.hpp"

#include "support/catch.hpp"
#include "support/temporary_folder.hpp"

using namespace flopgate;

TEST_CASE("the CPU quota is the least on the way to this process's control group") {
  const TemporaryFolder root;
  const auto write = [&](const char* path, const char* text) {
    write_file(root.path() / path, text);
  };
  SECTION("version 2") {
    write("proc/self/cgroup", "0::/a/b\n");
    write("sys/fs/cgroup/a/b/cpu.max", "max 100000\n");
    CHECK(!cpu_quota(root.path()));
    write("sys/fs/cgroup/cpu.max", "400000 100000\n");
    write("sys/fs/cgroup/a/cpu.max", "150000 100000\n");
  }
  SECTION("version 1") {
    write("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/a\n");
    write("sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
    write("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "-1\n");
    CHECK(!cpu_quota(root.path()));
    write("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "150000\n");
  }
  CHECK(cpu_quota(root.path()) == 1.5);
}
