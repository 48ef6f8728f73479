#include "history/record.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"

namespace {

const std::string kNoteOfFormatOne =
    R"({"format":1,"id":"0123","date":1700000000,"machine":"Zen \"3\"",)"
    R"("machine_details":["host a"],"base":"abc","selection":"--suite s","benchmarks":[)"
    R"({"suite":"s","executable":"e","name":"a\\x01","occurrence":2,"was":{"name":"old"},)"
    R"("ns":1520.5,"ratio":1.1,"interval":[1.09,1.12],"worse":true,)"
    R"("flops":{"count":"36893488147419103232","base":"7"},)"
    R"("claimed_flops":{"count":"8","slack":1e-12}}]})"
    "\n";

}  // namespace

TEST_CASE("a note of format 1 keeps its bytes and its meaning") {
  const flopgate::Note note = flopgate::parse_note(kNoteOfFormatOne);
  REQUIRE(note.records.size() == 1);
  const flopgate::RecordedBenchmark& benchmark = note.records[0].benchmarks.at(0);
  CHECK(benchmark.id == flopgate::BenchmarkId{"s", "e", "a\\x01", 2});
  CHECK(benchmark.nanoseconds == 1520.5);
  CHECK(benchmark.paired->interval->high == Approx(1.12));
  CHECK(benchmark.counts.at(0).base == flopgate::Count(7));
  CHECK(flopgate::render_record(note.records[0]) == kNoteOfFormatOne);
}

TEST_CASE("a note as an editor or git notes append saves it reads the same") {
  const std::string line = flopgate::replace_all(kNoteOfFormatOne, "\n", "\r\n");
  const flopgate::Note note = flopgate::parse_note("\xef\xbb\xbf" + line + "\r\n  " + line);
  CHECK(note.records.size() == 2);
  CHECK(note.damage.empty());
  CHECK(flopgate::with_lines(line, kNoteOfFormatOne) == line);
  CHECK(flopgate::with_lines("cut", "a\nb\na") == "cut\na\nb\n");
}

TEST_CASE("whatever damages one line of a note, the next is read") {
  Random random(5);
  int damaged = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string line = kNoteOfFormatOne;
    line.replace(random.between(12, static_cast<int>(line.size()) - 10), random.between(1, 8),
                 random.text("{}[]\",:-0e9\xff", 3));
    const flopgate::Note note = flopgate::parse_note(line + kNoteOfFormatOne);
    REQUIRE(note.records.size() == (note.damage.empty() ? 2 : 1));
    damaged += note.damage.empty() ? 0 : 1;
  }
  CHECK(damaged > 1000);
  CHECK_THAT(flopgate::parse_note("{\"a\":" + std::string(1'000'000, '[')).damage, has("line 1"));
  CHECK_THAT(flopgate::parse_note(flopgate::replace_all(kNoteOfFormatOne, "1520.5", "-1")).damage,
             has("negative"));
}
