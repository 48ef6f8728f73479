#include "probes/executed/callgrind_file.hpp"

#include <fmt/format.h>

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

namespace {

TimedLoops loops_in(std::string_view text) {
  return read_timed_loops(text, *harnesses().front()->loop_marks({}));
}

// One part of a file, in which one instruction ran `times` and called a costly function.
std::string profile_part(int thread, const std::string& trigger, int times) {
  return fmt::format(
      "part: 1\nthread: {}\ndesc: Trigger: {}\n\nob=/bench\nfn=f\n0x10 {}\ncob=/lib\ncfn=g\n"
      "calls=1 0x99 \n0x10 1000000\n\ntotals: {}\n",
      thread, trigger, times, times);
}

// The parts of one loop of one thread; what ran while it was timed is added to `timed`.
Strings random_loop(Random& random, int thread, std::uint64_t& timed) {
  Strings parts;
  const auto add = [&](const std::string& when, const std::string& function, bool counts) {
    const int times = random.between(1, 999);
    parts.push_back(
        profile_part(thread, "--dump-" + when + "=benchmark::State::" + function + "()", times));
    if (counts) timed += times;
  };
  add("after", "ResumeTiming", false);
  add("after", "StartKeepRunning", false);
  while (random.chance(0.5)) {
    add("before", "PauseTiming", true);
    add("after", "ResumeTiming", false);
  }
  add("before", "FinishKeepRunning", true);
  add("before", "PauseTiming", false);
  return parts;
}

}  // namespace

TEST_CASE("only what runs while the timer does is counted, however threads interleave") {
  Random random(4);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<std::uint64_t> expected(random.between(1, 3));
    std::vector<Strings> threads(random.between(1, 3));
    for (std::uint64_t& timed : expected) {
      for (std::size_t i = 0; i < threads.size(); ++i) {
        std::ranges::move(random_loop(random, static_cast<int>(i) + 1, timed),
                          std::back_inserter(threads[i]));
      }
    }
    std::string text;
    while (std::erase(threads, Strings()), !threads.empty()) {
      Strings& parts = threads[random.between(0, static_cast<int>(threads.size()) - 1)];
      text += parts.front();
      parts.erase(parts.begin());
    }
    text += profile_part(1, "Program termination", 5) + profile_part(9, "Program termination", 7);

    const TimedLoops timed = loops_in(text);
    std::vector<std::uint64_t> found;
    for (const Profile& loop : timed.loops) found.push_back(loop.at({"/bench", "f", 0x10}));
    REQUIRE(found == expected);
    REQUIRE(timed.other_threads.at({"/bench", "f", 0x10}) == 7);
  }
}

TEST_CASE("a loop that never finished is no loop") {
  const std::string started =
      profile_part(1, "--dump-after=benchmark::State::StartKeepRunning()", 1);
  CHECK(loops_in(started + profile_part(1, "Program termination", 1)).loops.empty());
}
