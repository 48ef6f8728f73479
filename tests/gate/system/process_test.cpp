#include "system/process.hpp"

#include "support/catch.hpp"
#include "system/machine.hpp"

using namespace flopgate;

TEST_CASE("a process tells how it ended") {
  const Finished finished = run({{"sh", "-c", "cat; echo out; echo err >&2; exit 3"}});
  CHECK(finished.failure == "exited with status 3");
  CHECK(finished.out + finished.err == "out\nerr\n");
  CHECK_THAT(run({{"no-such-program"}}).err, has("cannot run no-such-program"));
  CHECK(run({.arguments = {"sleep", "100"}, .time_limit = 0.1}).timed_out);
  CHECK_THAT(run({{"yes"}}).failure, has("more than the limit"));
}

TEST_CASE("a pinned process sees one core") {
  const int core = allowed_cores().back();
  CHECK(run({.arguments = {"grep", "Cpus_allowed_list", "/proc/self/status"}, .core = core}).out ==
        fmt::format("Cpus_allowed_list:\t{}\n", core));
}
