#include <set>

#include "history/bisect.hpp"
#include "history/history_builder.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

// Each commit's machine and count, as "A1 B2"; gives the changes as "commit:before>after".
std::string count_changes_in(const std::string& commits, bool is_paired = false) {
  flopgate::CountTrack track;
  std::vector<flopgate::CountChange> changes;
  std::size_t commit = 0;
  for (const std::string& word : flopgate::split(commits, ' ')) {
    flopgate::RecordedCount recorded{flopgate::Metric::kFlops, flopgate::Count(word[1] - '0')};
    if (is_paired) recorded.base = flopgate::Count(word[2] - '0');
    track.add(recorded, {commit, commit, static_cast<std::size_t>(word[0])}, changes);
    ++commit;
  }
  flopgate::Strings words;
  for (const flopgate::CountChange& change : changes) {
    words.push_back(std::to_string(change.commit) + ":" + change.before.digits() + ">" +
                    change.after.digits());
  }
  return flopgate::join(words, " ");
}

}  // namespace

TEST_CASE("a count changes once, and not with the machine") {
  CHECK(count_changes_in("A1 A1 A2 A1") == "2:1>2 3:2>1");
  CHECK(count_changes_in("A1 B1 A2 B2 C2 B1") == "2:1>2 5:2>1");
  CHECK(count_changes_in("A1 B2 A1 B2 C3").empty());
  CHECK(count_changes_in("A1 B2 A3 B4 A3") == "2:1>3");
  // With the base's count third, a change shows on the day of a new machine too.
  CHECK(count_changes_in("A11 B22 C43 A55", true) == "2:3>4");
}

TEST_CASE("a change is listed once, whatever commit its neighbours were paired with") {
  // Its parent; an ancestor, as the parent was broken then; a commit that a rebase left behind.
  const std::string base_of_last = GENERATE("b", "a", "gone");
  const std::string oldest = GENERATE("a", "other");  // "a" may be before the range
  flopgate::HistoryBuilder builder({{oldest}, {"b"}, {"c"}});
  const auto add = [&](std::size_t commit, const std::string& base, int before, int after) {
    const double ratio = static_cast<double>(after) / before;
    const flopgate::Interval interval{ratio * 0.99, ratio * 1.01};
    const flopgate::RecordedBenchmark gemm{
        .nanoseconds = after,
        .paired = flopgate::Estimate{flopgate::Finding::kUndecided, ratio, interval},
        .counts = {{flopgate::Metric::kFlops, flopgate::Count(after), flopgate::Count(before)}}};
    builder.add(commit, {.base = base, .benchmarks = {gemm}});
  };
  add(0, "earlier", 1, 1);
  add(1, "a", 1, 2);
  add(2, base_of_last, base_of_last == "a" ? 1 : 2, 2);
  const flopgate::HistorySeries series = builder.finish().series.at(0);
  REQUIRE(series.changes.size() == 1);
  CHECK(series.changes[0].commit == 1);
  REQUIRE(series.count_changes.size() == 1);
  CHECK(series.count_changes[0].commit == 1);
}

TEST_CASE("bisecting ends at the nearest commits that build, and tests few") {
  using flopgate::Mark;
  Random random(9);
  for (int trial = 0; trial < 1000; ++trial) {
    const int count = random.between(2, 200);
    const int culprit = random.between(1, count - 1);
    std::vector<Mark> marks(count, Mark::kBad);
    std::fill_n(marks.begin(), culprit, Mark::kGood);
    for (int i = 1; i + 1 < count; ++i) {
      if (trial % 2 == 0 && random.chance(0.3)) marks[i] = Mark::kSkipped;
    }
    std::set<std::size_t> tested;
    const auto [good, bad] = flopgate::find_boundary(count, [&](std::size_t place) {
      REQUIRE(tested.insert(place).second);
      return marks.at(place);
    });
    REQUIRE(marks[good] == Mark::kGood);
    REQUIRE(marks[bad] == Mark::kBad);
    for (std::size_t i = good + 1; i < bad; ++i) REQUIRE(marks[i] == Mark::kSkipped);
    if (trial % 2 != 0) REQUIRE(tested.size() <= 8);
  }
}
