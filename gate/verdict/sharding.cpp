#include "verdict/sharding.hpp"

#include <algorithm>
#include <cstdint>

#include "text/error.hpp"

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

}  // namespace

Sharding::Sharding(int count, const Sides& sides,
                   const std::function<bool(const BenchmarkId&)>& is_covered)
    : count_(count), config_(sides.head.config) {
  const auto& stored = (sides.head.baselines.benchmarks ? sides.head : sides.base).baselines;
  if (!stored.benchmarks) return;
  std::map<std::string, int> sizes;
  for (const auto& [id, counts] : *stored.benchmarks) {
    const RuleTarget target{id.suite, id.name};
    if (is_covered(id) && policy_for(config_, target).selected) ++sizes[group_of(target)];
  }
  // Largest first, then by name: neighbours cost much the same, and land in different shards.
  std::multimap<int, std::string, std::greater<>> groups;
  for (const auto& [group, size] : sizes) groups.emplace(size, group);
  std::vector<int> loads(static_cast<std::size_t>(count));
  for (const auto& [size, group] : groups) {
    const auto lightest = std::ranges::min_element(loads);
    *lightest += size;
    dealt_[group] = static_cast<int>(lightest - loads.begin()) + 1;
  }
}

int Sharding::shard_of(const Subject& subject) const {
  const std::string group = group_of(target_of(subject.base ? *subject.base : *subject.head));
  if (const auto found = dealt_.find(group); found != dealt_.end()) return found->second;
  return static_cast<int>(stable_hash(group) % static_cast<std::uint64_t>(count_)) + 1;
}

// All that pairing might match are in one group: a name in any executable, its aliases, and where
// labels identify, which only a run reveals, the whole family.
std::string Sharding::group_of(const RuleTarget& target) const {
  const RuleTarget first = first_name_of(target, config_);
  const bool by_label = description_for(config_, target).identify_by_label ||
                        description_for(config_, first).identify_by_label;
  return by_label ? first.name.substr(0, first.name.find('/')) : first.name;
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
