#include "sampling/method.hpp"

#include "gate/support/scripted.hpp"

using namespace flopgate;

TEST_CASE("the waits of a busy machine are not taken for a head that sleeps") {
  // A loop of 10 ms, after a set-up, beside the other side.
  const auto launched = [](std::int64_t waits, double ms_asleep) {
    Launched one{.results = {Result{}}};
    one.results[0].runs = {{.real_nanoseconds = 2e4, .cpu_nanoseconds = 1e4, .iterations = 1000}};
    one.usage.cpu_seconds = one.usage.queued_seconds = 0.1;
    one.usage.wall_seconds = 0.2 + ms_asleep / 1000;
    one.usage.waits = waits;
    return one;
  };
  // These were measured beside two other checks; the second program forks as it starts.
  CHECK_FALSE(has_slept({}, launched(1, 0.4), launched(2, 4)));
  CHECK_FALSE(has_slept({}, launched(8, 15), launched(10, 25.6)));
  CHECK(has_slept({}, launched(1, 0.4), launched(2, 15)));
  CHECK_FALSE(has_slept({}, launched(1, 0.4), launched(1, 15)));  // the host took that time
}
