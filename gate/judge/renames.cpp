// Which new benchmark is likely one that vanished. Dropping the old one would hide a slowdown.
#include <algorithm>
#include <cctype>

#include "judge/checks.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// "gemm" of "gemm/m:64".
std::string family_of(const std::string& name) {
  return name.substr(0, name.find('/'));
}

// A benchmark that only one side has.
struct Unpaired {
  const Benchmark* benchmark;
  std::string family;
  std::string arguments;
  Strings numbers;
  std::vector<int> letter_pairs;  ///< Of its family, sorted.
};

// The numbers in a benchmark's arguments, which a rename keeps.
Strings numbers_in(std::string arguments) {
  std::ranges::replace_if(
      arguments, [](unsigned char c) { return std::isdigit(c) == 0; }, ' ');
  Strings numbers = split(arguments, ' ');
  std::erase(numbers, "");
  return numbers;
}

Unpaired unpaired(const Benchmark& benchmark) {
  const std::string family = family_of(benchmark.id.name);
  Unpaired made{&benchmark, family, benchmark.id.name.substr(family.size()), {}, {}};
  made.numbers = numbers_in(made.arguments);
  // Nearly all of Google Benchmark's names have it.
  const std::string letters = " " + replace_all(lower_case(family), "bm_", "") + " ";
  for (std::size_t i = 1; i < letters.size(); ++i) {
    made.letter_pairs.push_back(letters[i - 1] * 256 + letters[i]);
  }
  std::ranges::sort(made.letter_pairs);
  return made;
}

// Dice's coefficient, from 0 to 1.
double likeness(const Unpaired& a, const Unpaired& b) {
  std::vector<int> shared;
  std::ranges::set_intersection(a.letter_pairs, b.letter_pairs, std::back_inserter(shared));
  return 2.0 * static_cast<double>(shared.size()) /
         static_cast<double>(a.letter_pairs.size() + b.letter_pairs.size());
}

// What tells candidates apart where their names do not.
double signs_of_sameness(const Unpaired& gone, const Unpaired& added) {
  constexpr double kWeightOfASign = 0.2;
  const Benchmark& before = *gone.benchmark;
  const Benchmark& after = *added.benchmark;
  double signs = (gone.arguments == added.arguments ? 1 : 0) +
                 (before.id.executable == after.id.executable ? 1 : 0);
  if (before.ran() && after.ran()) {
    const Run& old = before.result.runs.front();
    const Run& now = after.result.runs.front();
    const auto [least, most] = std::minmax(old.real_nanoseconds, now.real_nanoseconds);
    signs += (most > 0 ? least / most : 1) + (old.counters == now.counters ? 1 : 0);
  }
  return kWeightOfASign * signs;
}

struct Candidates {
  std::vector<Unpaired> gone;
  std::vector<Unpaired> added;
};

// Whether one has all the other's numbers, in their order: it gained or lost arguments.
bool share_numbers(const Unpaired& a, const Unpaired& b) {
  const auto& [fewer, more] =
      std::minmax(a.numbers, b.numbers, [](auto& x, auto& y) { return x.size() < y.size(); });
  auto next = fewer.begin();
  for (const std::string& number : more) next += next != fewer.end() && *next == number ? 1 : 0;
  return next == fewer.end();
}

// The likeliest first, for as long as both sides have one left.
void add_matches(const Candidates& some, double least_likeness, std::vector<Rename>& renames) {
  constexpr std::size_t kNeighbours = 100;  // bounds the work; a rename seldom reorders
  std::vector<std::tuple<double, std::size_t, std::size_t>> scores;
  for (std::size_t i = 0; i < some.gone.size(); ++i) {
    const std::size_t end = std::min(some.added.size(), i + kNeighbours);
    for (std::size_t j = i - std::min(i, kNeighbours); j < end; ++j) {
      const Unpaired& gone = some.gone[i];
      const Unpaired& added = some.added[j];
      const double alike = likeness(gone, added);
      if (alike < least_likeness || !share_numbers(gone, added)) continue;
      scores.emplace_back(-alike - signs_of_sameness(gone, added), i, j);
    }
  }
  std::ranges::sort(scores);
  std::set<const Benchmark*> taken;
  for (const auto& [score, i, j] : scores) {
    const Rename rename{some.gone[i].benchmark, some.added[j].benchmark};
    if (taken.contains(rename.from) || taken.contains(rename.to)) continue;
    taken.insert({rename.from, rename.to});
    renames.push_back(rename);
  }
}

bool keeps_arguments(const Rename& rename) {
  const std::string& from = rename.from->id.name;
  const std::string& to = rename.to->id.name;
  return contains(from, "/") &&
         from.substr(family_of(from).size()) == to.substr(family_of(to).size());
}

// One rule serves a family, if all that was renamed of it went the same way.
void add_globs(std::vector<Rename>& renames) {
  std::map<std::string, std::set<std::string>> sources;
  for (const Rename& rename : renames) {
    sources[family_of(rename.to->id.name)].insert(
        keeps_arguments(rename) ? family_of(rename.from->id.name) : "");
  }
  for (Rename& rename : renames) {
    const std::string& from = rename.from->id.name;
    const std::string& to = rename.to->id.name;
    const bool is_whole = keeps_arguments(rename) && sources.at(family_of(to)).size() == 1;
    rename.match = is_whole ? glob_escape(family_of(to)) + "/*" : glob_escape(to);
    rename.alias = is_whole ? glob_escape(family_of(from)) + "/*" : glob_escape(from);
  }
}

}  // namespace

std::vector<Rename> likely_renames(const BenchmarkPairs& pairs) {
  constexpr double kAlike = 0.3;
  std::map<Strings, Candidates> by_numbers;
  Candidates all;
  for (const BenchmarkPair& pair : pairs) {
    if (pair.base && pair.head) continue;
    const Unpaired one = unpaired(pair.base ? *pair.base : *pair.head);
    for (Candidates* some : {&all, &by_numbers[one.numbers]}) {
      (pair.base ? some->gone : some->added).push_back(one);
    }
  }
  std::vector<Rename> renames;
  for (const auto& [numbers, some] : by_numbers) add_matches(some, 0, renames);
  std::set<const Benchmark*> taken;
  for (const Rename& rename : renames) taken.insert({rename.from, rename.to});
  for (std::vector<Unpaired>* left : {&all.gone, &all.added})
    std::erase_if(*left, [&](const Unpaired& one) { return taken.contains(one.benchmark); });
  add_matches(all, kAlike, renames);
  add_globs(renames);
  return renames;
}

std::string alias_command(const Rename& rename) {
  return fmt::format("printf '%s\\n'{} >> {}",
                     shell_arguments({"", "[[rule]]", "match = " + toml_string(rename.match),
                                      "alias = " + toml_string(rename.alias)}),
                     kConfigFile);
}

std::string describe(const Rename& rename) {
  std::string text = "it may have become " + rename.to->id.name;
  if (!rename.from->ran() || !rename.to->ran()) return text;
  return fmt::format("{}, which took {} in one launch", text,
                     format_nanoseconds(rename.to->result.runs.front().real_nanoseconds));
}

}  // namespace flopgate
