#include "evidence/selection.hpp"

#include <algorithm>
#include <cstdint>

#include "evidence/pairing.hpp"
#include "text/error.hpp"
#include "text/glob.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr int kMostRenames = 8;

// FNV-1a and MurmurHash3's finaliser: std::hash may differ between the jobs' libraries.
std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  hash = (hash ^ hash >> 33) * 0xff51afd7ed558ccd;
  return hash ^ hash >> 33;
}

// Aliases that never end, such as one that matches its own result, are not followed.
RuleTarget first_name_of(const RuleTarget& target, const Config& config) {
  RuleTarget earlier = target;
  for (int renames = 0; renames < kMostRenames; ++renames) {
    const auto name = description_for(config, earlier).former_name;
    if (!name || *name == earlier.name) return earlier;
    earlier = {target.suite, *name};
  }
  return target;
}

// Jobs may list different benchmarks, so a benchmark's shard depends only on its name and on what
// is committed: those in the baselines are dealt out evenly, and any other goes by a hash.
class Sharding {
 public:
  Sharding(const Sides& sides, const Selection& selection)
      : shard_(selection.shard.value_or(Shard())), config_(sides.head.config) {
    const auto& stored = (sides.head.baselines.benchmarks ? sides.head : sides.base).baselines;
    if (!stored.benchmarks || shard_.count == 1) return;
    std::map<std::string, int> sizes;
    for (const auto& [id, counts] : *stored.benchmarks) {
      const RuleTarget target{id.suite, id.name};
      if (selection.has_suite(id.suite) && selection.has_name(id.name) &&
          policy_for(config_, target).selected) {
        ++sizes[group_of(target)];
      }
    }
    // Largest first, then by name: neighbours cost much the same, and land in different shards.
    std::multimap<int, std::string, std::greater<>> groups;
    for (const auto& [group, size] : sizes) groups.emplace(size, group);
    std::vector<int> loads(static_cast<std::size_t>(shard_.count));
    for (const auto& [size, group] : groups) {
      const auto lightest = std::ranges::min_element(loads);
      *lightest += size;
      dealt_[group] = static_cast<int>(lightest - loads.begin()) + 1;
    }
  }

  bool has(const BenchmarkPair& pair) const {
    if (shard_.count == 1) return true;
    const std::string group = group_of(target_of(pair.base ? *pair.base : *pair.head));
    if (const auto found = dealt_.find(group); found != dealt_.end())
      return found->second == shard_.index;
    return static_cast<int>(stable_hash(group) % static_cast<std::uint64_t>(shard_.count)) + 1 ==
           shard_.index;
  }

 private:
  // All that pairing might match are in one group: a name in any executable, its aliases, and where
  // labels identify, which only a run reveals, the whole family.
  std::string group_of(const RuleTarget& target) const {
    const RuleTarget first = first_name_of(target, config_);
    const bool by_label = description_for(config_, target).identify_by_label ||
                          description_for(config_, first).identify_by_label;
    return by_label ? first.name.substr(0, first.name.find('/')) : first.name;
  }

  Shard shard_;
  const Config& config_;
  std::map<std::string, int> dealt_;  // by group
};

template <typename Holds>
bool on_a_side(const BenchmarkPair& pair, Holds holds) {
  return (pair.base && holds(*pair.base)) || (pair.head && holds(*pair.head));
}

bool is_asked_for(const Benchmark& benchmark, const Selection& selection) {
  return selection.has_name(benchmark.id.name) || selection.has_name(benchmark.listed_name);
}

}  // namespace

bool Selection::has_suite(const std::string& suite) const {
  return suites.empty() || any_glob_matches(suites, suite);
}

bool Selection::has_name(const std::string& name) const {
  return filters.empty() || any_glob_matches(filters, name);
}

Strings Selection::options() const {
  Strings words;
  for (const std::string& glob : suites) words.push_back("--suite " + shell_word(glob));
  for (const std::string& glob : filters) words.push_back("--filter " + shell_word(glob));
  return words;
}

void require_matches(const std::string& option, const Strings& globs, const Strings& names) {
  for (const std::string& glob : globs) {
    const auto matches = [&](const std::string& name) { return glob_matches(glob, name); };
    if (std::ranges::any_of(names, matches)) continue;
    if (names.empty()) throw NoMatch("{} {} matches nothing", option, shell_word(glob));
    throw NoMatch("{} {} matches nothing, as a glob on whole names; the nearest is {}", option,
                  shell_word(glob), shell_word(nearest(glob, names)));
  }
}

BenchmarkPairs candidates(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head,
                          const Sides& sides, const Selection& selection) {
  BenchmarkPairs pairs = pair_up(base, head, sides);
  const Sharding sharding(sides, selection);
  std::erase_if(pairs, [&](const BenchmarkPair& pair) {
    return !pair.policy.selected || !sharding.has(pair) ||
           !on_a_side(pair, [&](const Benchmark& side) {
             return is_asked_for(side, selection) || is_identified_by_label(side, sides);
           });
  });
  return pairs;
}

BenchmarkPairs select(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head,
                      const Sides& sides, const Selection& selection, Strings other_names) {
  BenchmarkPairs pairs = pair_by_label(candidates(base, head, sides, selection), sides);
  if (!selection.filters.empty()) {
    BenchmarkPairs known = pair_up(base, head, sides);
    const Sharding sharding(sides, selection);
    // Another shard may have a name that only running reveals.
    const bool knows_all = std::ranges::none_of(known, [&](const BenchmarkPair& pair) {
      return pair.policy.selected && !sharding.has(pair) &&
             is_identified_by_label(pair.head ? *pair.head : *pair.base, sides);
    });
    append(known, pairs);
    for (const BenchmarkPair& pair : known) {
      if (pair.policy.selected && pair.base) other_names.push_back(pair.base->id.name);
      if (pair.policy.selected && pair.head) other_names.push_back(pair.head->id.name);
    }
    if (knows_all) require_matches("--filter", selection.filters, other_names);
  }
  std::erase_if(pairs, [&](const BenchmarkPair& pair) {
    return !on_a_side(pair, [&](const Benchmark& side) { return is_asked_for(side, selection); });
  });
  return pairs;
}

double false_alarm_rate(const Sides& sides, const Selection& selection, bool measures_drift) {
  const Config& config = sides.base.config;
  const bool drift_can_fail = measures_drift && config.drift.fail != DriftFailure::kNever;
  return config.time.false_alarm_rate / (drift_can_fail ? 2 : 1) /
         selection.shard.value_or(Shard()).count;
}

Shard parse_shard(std::string_view text) {
  std::vector<int> numbers;
  for (const std::string& part : split(text, '/')) {
    const std::string digits(trim(part));
    numbers.push_back(all_digits(digits) && digits.size() < 10 ? std::stoi(digits) : 0);
  }
  if (text.ends_with('/') || numbers.size() != 2 || numbers[0] < 1 || numbers[0] > numbers[1] ||
      numbers[1] > kMostShards) {
    throw Error("expected I/N, such as 2/4, with I from 1 to N and N at most {}", kMostShards);
  }
  return {numbers[0], numbers[1]};
}

}  // namespace flopgate
