// On real libraries, which a compiler makes.
#include "layout/matching.hpp"

#include "os/process.hpp"
#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/temporary_folder.hpp"

#ifdef __x86_64__

using namespace flopgate;

namespace {

std::string compiled(const std::string& source) {
  const TemporaryFolder folder;
  write_file(folder.path() / "a.c", source);
  REQUIRE(run({{"cc", "-O2", "-fPIC", "-shared", "a.c"}, folder.path()}).ok());
  return read_file(folder.path() / "a.out");
}

std::size_t index_of(const Code& code, const std::string& name) {
  const auto found = std::ranges::find(code.functions, name + " ", &Function::name);
  REQUIRE(found != code.functions.end());
  return found - code.functions.begin();
}

const std::string kSource = R"(
int one(void), two(void);
static const int table[64] = {1, 2, 3};
int looks_up(int i) { return table[i]; }
double scales(double x) { return x * 1.25; }
int calls(void) { return one() + 1; }
int spare(void) { return one() + two(); }
long counts(volatile char* text, long size) {
  /* guard */
  long found = 0;
  for (long i = 0; i < size; ++i) found += text[i] == 7;
  return found;
})";

}  // namespace

TEST_CASE(
    "a function has changed if its code, its constants or its callees have, and not if it moved") {
  const auto [from, to, expected] = GENERATE(table<std::string, std::string, std::string>({
      {"int looks_up", "double added(double x) { return x * 7.5 + two(); }\nint looks_up", "added"},
      {"2, 3}", "2, 4}", "looks_up"},
      {"1.25", "1.75", "scales"},
      {"one() + 1", "two() + 1", "calls"},
      {"== 7", "== 8", "counts"},
  }));
  const std::string before = compiled(kSource);
  const std::string after = compiled(replace_all(kSource, from, to));
  const Code base(before);
  const Code head(after);
  const std::vector<bool> changed = Matching(base, head).changed();
  CHECK(std::ranges::count(changed, true) == 1);
  CHECK(changed[index_of(head, expected)]);
}

TEST_CASE(
    "in every layout the sides' loops lie alike, no functions overlap, and all places occur") {
  const std::string before = compiled(kSource);
  const std::string after = compiled(
      replace_all(kSource, "/* guard */",
                  "if (size == 12345 || text[0] == 99 || text[1] == 98) __builtin_trap();"));
  const std::array codes = {Code(before), Code(after)};
  const Matching matching(codes[0], codes[1]);
  std::set<Address> places_in_line;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const std::array<Layout, 2> layouts = matching.draw(seed);
    std::array<Address, 2> loops{};
    for (const std::size_t side : {0, 1}) {
      const std::size_t i = index_of(codes[side], "counts");
      loops[side] = layouts[side].places[i] + codes[side].functions[i].loops.at(0).start;
      std::map<Address, Address> taken;
      for (std::size_t f = 0; f < codes[side].functions.size(); ++f) {
        if (const Address place = layouts[side].places[f])
          taken[place] = place + codes[side].functions[f].size;
      }
      REQUIRE(std::ranges::adjacent_find(
                  taken, [](auto& a, auto& b) { return a.second > b.first; }) == taken.end());
    }
    REQUIRE(loops[0] == loops[1]);
    REQUIRE(layouts[0].places[index_of(codes[0], "scales")] ==
            layouts[1].places[index_of(codes[1], "scales")]);
    places_in_line.insert(loops[0] % 64);
  }
  CHECK(places_in_line.size() == 4);
}

TEST_CASE("main, and what it calls directly, run in their new places") {
  const std::string linking = GENERATE("-pie", "-no-pie", "-static", "-static-pie");
  INFO(linking);
  const TemporaryFolder folder;
  const fs::path program = folder.path() / "a.out";
  write_file(folder.path() / "a.c",
             "int work(int n) { return n + 6; }\nint main(int n) { return work(n); }");
  REQUIRE(run({{"cc", "-fPIE", "-Wl,--eh-frame-hdr", linking, "a.c"}, folder.path()}).ok());
  const std::string built = read_file(program);
  const Code code(built);
  const Layout layout = Matching(code, code).draw(1)[0];
  Traps traps{std::vector<bool>(code.functions.size()), folder.path() / "sign"};
  for (const bool is_trapped : {false, true}) {
    traps.marks[index_of(code, "work")] = is_trapped;
    write_file(program, rewrite(code, layout, traps));
    CHECK(run({{program}}).exit_status == 7);
    CHECK(fs::exists(traps.sign) == is_trapped);
  }
}

TEST_CASE("a damaged program is refused or laid out") {
  const std::string whole = compiled(kSource);
  Random random(3);
  int refused = 0;
  constexpr int kRounds = 3000;
  for (int round = 0; round < kRounds; ++round) {
    std::string damaged = whole;
    for (int i = 0; i < 8; ++i)
      damaged[random.between(0, static_cast<int>(whole.size()) - 1)] =
          static_cast<char>(random.between(0, 255));
    try {
      const Code code(damaged);
      rewrite(code, Matching(code, code).draw(1)[0]);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 0 && refused < kRounds));
}

#endif
