#include "evidence/pairing.hpp"

#include <algorithm>
#include <functional>

#include "text/strings.hpp"

namespace flopgate {
namespace {

using Key = std::function<std::optional<BenchmarkId>(const Benchmark&)>;

class Matching {
 public:
  Matching(const std::vector<Benchmark>& base, const std::vector<Benchmark>& head)
      : base_of_head(head.size()), base_taken(base.size()), base_(base), head_(head) {}

  // Pairs those still free whose key is unique on both sides.
  void match(const Key& base_key, const Key& head_key) {
    std::map<BenchmarkId, std::pair<std::vector<std::size_t>, std::vector<std::size_t>>> groups;
    for (std::size_t i = 0; i < base_.size(); ++i) {
      if (!base_taken[i]) groups[*base_key(base_[i])].first.push_back(i);
    }
    for (std::size_t i = 0; i < head_.size(); ++i) {
      if (base_of_head[i]) continue;
      if (const auto key = head_key(head_[i])) groups[*key].second.push_back(i);
    }
    for (const auto& [key, group] : groups) {
      if (group.first.size() != 1 || group.second.size() != 1) continue;
      base_of_head[group.second[0]] = group.first[0];
      base_taken[group.first[0]] = true;
    }
  }

  std::vector<std::optional<std::size_t>> base_of_head;
  std::vector<bool> base_taken;

 private:
  const std::vector<Benchmark>& base_;
  const std::vector<Benchmark>& head_;
};

Key anywhere(const Key& key) {
  return [key](const Benchmark& benchmark) {
    std::optional<BenchmarkId> id = key(benchmark);
    if (id) id->suite = id->executable = "";
    return id;
  };
}

// The label takes the place of the index, which is the first all-digit segment.
std::string name_with_label(const Benchmark& benchmark) {
  Strings segments = split(benchmark.listed_name, '/');
  const auto index = std::ranges::find_if(segments, all_digits);
  (index == segments.end() ? segments.emplace_back() : *index) = benchmark.result.label;
  return printable(join(segments, "/"));
}

}  // namespace

BenchmarkPairs pair_up(std::vector<Benchmark> base, std::vector<Benchmark> head,
                       const Sides& sides) {
  const Key own = [](const Benchmark& benchmark) { return benchmark.id; };
  const Key former = [&](const Benchmark& benchmark) -> std::optional<BenchmarkId> {
    const auto name = description_for(sides.head.config, target_of(benchmark)).former_name;
    if (!name) return std::nullopt;
    BenchmarkId id = benchmark.id;
    id.name = *name;
    return id;
  };
  Matching matching(base, head);
  matching.match(own, own);
  matching.match(own, former);
  matching.match(anywhere(own), anywhere(own));
  matching.match(anywhere(own), anywhere(former));

  BenchmarkPairs pairs;
  for (std::size_t i = 0; i < head.size(); ++i) {
    BenchmarkPair& pair = pairs.emplace_back(BenchmarkPair{.head = std::move(head[i])});
    if (const auto partner = matching.base_of_head[i]) pair.base = std::move(base[*partner]);
  }
  for (std::size_t i = 0; i < base.size(); ++i) {
    if (!matching.base_taken[i]) pairs.push_back({.base = std::move(base[i])});
  }
  for (BenchmarkPair& pair : pairs) pair.policy = policy_of(pair, sides);
  return pairs;
}

bool is_identified_by_label(const Benchmark& benchmark, const Sides& sides) {
  return description_for(sides.head.config, target_of(benchmark)).identify_by_label;
}

BenchmarkPairs pair_by_label(BenchmarkPairs pairs, const Sides& sides) {
  const auto take = [&](std::optional<Benchmark> BenchmarkPair::*side) {
    std::vector<Benchmark> benchmarks;
    for (BenchmarkPair& pair : pairs) {
      if (!(pair.*side)) continue;
      Benchmark& benchmark = benchmarks.emplace_back(std::move(*(pair.*side)));
      if (benchmark.result.label.empty() || !is_identified_by_label(benchmark, sides)) continue;
      benchmark.id.name = name_with_label(benchmark);
    }
    number_occurrences(benchmarks);
    return benchmarks;
  };
  return pair_up(take(&BenchmarkPair::base), take(&BenchmarkPair::head), sides);
}

}  // namespace flopgate
