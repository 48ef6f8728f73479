#include "os/process.hpp"

#include "os/machine.hpp"
#include "support/catch.hpp"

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

TEST_CASE("of a large output only the ends are kept, where that is asked for") {
  const Finished finished =
      run({.arguments = {"sh", "-c", "echo first; head -c 400M /dev/zero; echo last"},
           .drops_middle = true});
  CHECK(finished.ok());
  CHECK((finished.out.starts_with("first") && finished.out.ends_with("last\n")));
  CHECK(finished.out.size() < 200'000);
}

TEST_CASE("a fault of the machine is told from a fault of the code") {
  CHECK(machine_fault_in(run({{"sh", "-c", "kill -9 $$"}}), ""));
  CHECK(machine_fault_in({}, "a.o: warning\nld: final link failed: No space left on device\n"));
  CHECK(!machine_fault_in(run({{"sh", "-c", "kill -SEGV $$"}}), ""));
  CHECK(!machine_fault_in({}, "a.c:3: error: expected ';'\n    3 | die(\"out of memory\")"));
}
